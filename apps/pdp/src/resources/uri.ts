import { RE2JS } from 're2js';

const MAX_URI_LENGTH = 8192;

const ESCAPE = /%[0-9a-f]{2}/gi;
const BROKEN_ESCAPE = /%(?![0-9a-f]{2})/i;
const UNRESERVED = /[\w.~-]/;
const LITERAL = /(?![%?#])[!-~]/;
const VARIABLE = /\{(\+?)(\w+)\}/g;
const MARK = 'x0variable0x';

/** One spelling for URIs that mean the same (RFC 3986, section 6.2.2), or nothing for text that is no URI. */
export function normalizeUri(uri: string): string | undefined {
  if (uri.length > MAX_URI_LENGTH || BROKEN_ESCAPE.test(uri)) return undefined;
  const href = URL.parse(uri)?.href;
  return href && unescaping(UNRESERVED, href);
}

/** A URI as the most lenient backend reads it: with escapes undone, and any run of slashes or backslashes as one slash. */
export function lenientUri(uri: string): string | undefined {
  return normalizeUri(
    unescaping(LITERAL, uri)
      .replaceAll('\\', '/')
      .replaceAll(/(?<![:/])\/{2,}/g, '/'),
  );
}

function unescaping(characters: RegExp, uri: string): string {
  return uri.replace(ESCAPE, (escape) => {
    const character = String.fromCharCode(Number.parseInt(escape.slice(1), 16));
    return characters.test(character) ? character : escape.toUpperCase();
  });
}

/** A resource's `uri`. In it `{name}` stands for part of one segment, and `{+name}` for any number of segments. */
export class UriTemplate {
  /** What every URI that matches begins with. */
  readonly prefix: string;
  /** Of two templates that match, the one with more fixed text is meant. */
  readonly fixedLength: number;
  readonly #variables: { name: string; manySegments: boolean }[] = [];
  readonly #pattern: RE2JS;

  constructor(template: string, spell = normalizeUri) {
    // The fixed text is normalised as the URIs are, with a word that survives that in place of each variable.
    const marked = template.replace(VARIABLE, (_whole, operator: string, name: string) => {
      this.#variables.push({ name, manySegments: operator === '+' });
      return MARK;
    });
    const [first = '', ...rest] = (spell(marked) ?? marked).split(MARK);
    const groups = rest.map(
      (text, at) => (this.#variables[at]?.manySegments ? '([^?#]+)' : '([^/?#]+)') + RE2JS.quote(text),
    );
    this.prefix = first;
    this.fixedLength = first.length + rest.join('').length;
    this.#pattern = RE2JS.compile(RE2JS.quote(first) + groups.join(''));
  }

  /** The values of the variables in a normalised URI, in time linear in its length. */
  match(uri: string): Record<string, string> | undefined {
    if (!uri.startsWith(this.prefix)) return undefined;
    const matcher = this.#pattern.matcher(uri);
    if (!matcher.matches()) return undefined;
    const values = this.#variables.map(({ name, manySegments }, at) => [
      name,
      valueOf(matcher.group(at + 1) ?? '', manySegments),
    ]);
    return values.every(([, value]) => value !== undefined)
      ? (Object.fromEntries(values) as Record<string, string>)
      : undefined;
  }
}

/** An escaped `/` or `..` would be a step in the path to a backend that decodes it, though it was judged as none. */
function valueOf(escaped: string, manySegments: boolean): string | undefined {
  try {
    const value = decodeURIComponent(escaped);
    const segments = value.split(/[/\\]/);
    const isPlain = (manySegments || segments.length === 1) && !segments.some((part) => part === '.' || part === '..');
    return isPlain ? value : undefined;
  } catch {
    return undefined;
  }
}
