const REMOVED = '[removed]';
/** A shorter secret, such as a password that is a word, may also be part of honest data. */
const DISTINCTIVE_LENGTH = 12;
const MAX_PROBLEM_LENGTH = 500;

const LOGIN_IN_URL = /(?<=:\/\/)[^\s/@:]{0,256}:[^\s/@]{1,256}@/g;
const IP_ADDRESS = /(?<![\w.])(?:\d{1,3}\.){3}\d{1,3}(?::\d{1,5})?(?!\.?\w)|\[[\da-f:]{2,39}\]:\d{1,5}/gi;

/** Keeps one backend's address and credentials out of what it, or a library, says. */
export class Redaction {
  readonly #address: RegExp | undefined;

  constructor(url: string | undefined) {
    const host = url === undefined ? undefined : URL.parse(url)?.hostname;
    if (!host) return;
    const name = host.replaceAll(/[^\w-]/g, '\\$&');
    // A bare name such as `erp` is also a word, so it counts as an address only in a URL or before a port.
    const bare = /^[\w-]+$/.test(host) && host !== 'localhost';
    const spelling = bare ? `(?<=://)${name}(?::\\d+)?|${name}:\\d+` : `${name}(?::\\d+)?`;
    this.#address = new RegExp(`(?<![\\w-])(?:${spelling})(?![\\w-])`, 'gi');
  }

  /** For the text of an error. */
  forModel(text: string, secrets: readonly string[]): string {
    const rest = withoutSecrets(text, secrets).replace(LOGIN_IN_URL, '').replace(IP_ADDRESS, REMOVED);
    return this.#address ? rest.replace(this.#address, REMOVED) : rest;
  }

  /** An error with its causes, for a log or a health report. An operator may see addresses. */
  forOperator(error: unknown, secrets: readonly string[]): string {
    const messages: string[] = [];
    for (let link = error; Error.isError(link) && messages.length < 4; link = link.cause) {
      messages.push(link.message || ((link as NodeJS.ErrnoException).code ?? link.name));
    }
    const text = withoutSecrets(messages.join(' ') || String(error), secrets);
    return text.replace(LOGIN_IN_URL, '').slice(0, MAX_PROBLEM_LENGTH);
  }
}

export function withoutSecrets(text: string, secrets: readonly string[]): string {
  for (const secret of secrets) {
    if (secret) for (const spelling of spellingsOf(secret)) text = text.replaceAll(spelling, REMOVED);
  }
  return text;
}

/** Those of the secrets that a successful answer gives away, as a backend that echoes its request does. */
export function secretsIn(text: string | Buffer, secrets: readonly string[]): string[] {
  return secrets.filter(
    (secret) => secret.length >= DISTINCTIVE_LENGTH && spellingsOf(secret).some((spelling) => text.includes(spelling)),
  );
}

/** As it is, and as JSON and URLs write it. */
function spellingsOf(secret: string): string[] {
  if (/^[\w.~-]*$/.test(secret)) return [secret];
  const inJson = JSON.stringify(secret).slice(1, -1);
  return [secret, inJson, inJson.replaceAll('/', '\\/'), encodeURIComponent(secret)];
}
