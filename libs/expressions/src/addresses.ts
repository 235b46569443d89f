import { ExpressionError } from './errors.ts';

const NAMED = /^[\p{L}\p{N} .'-]*<([^<>]*)>$/u;
// No quotes, comments, "%" or "!": mail servers disagree about where such an address leads.
const MAILBOX = /^[\p{L}\p{N}.#$&'*+/=?^_`{|}~-]+@([\p{L}\p{N}-]+(?:\.[\p{L}\p{N}-]+)*)$/u;
const MAX_ADDRESS = 400;
// Parsers disagree about backslashes, spaces, control characters and a second "@" before the host.
const PLAIN_URL = /^[a-z][a-z0-9+.-]*:\/\/(?:[^\\/?#@\s\p{C}]*@)?[^\\/?#@\s\p{C}]+(?:[/?#][^\p{C}]*)?$/iu;

/** The domain of exactly one mailbox, in small ASCII letters. */
export function emailDomain(address: string): string {
  const mailbox = address.length > MAX_ADDRESS ? null : MAILBOX.exec(NAMED.exec(address)?.[1] ?? address);
  const domain = mailbox && URL.parse(`http://${mailbox[1]}`)?.hostname;
  if (!domain) throw new ExpressionError('a text is not one plain e-mail address');
  return domain;
}

/** The host of an absolute URL, in small ASCII letters, with no port or closing dot. */
export function urlHost(url: string): string {
  const host = PLAIN_URL.test(url) && URL.parse(url)?.hostname;
  if (!host) throw new ExpressionError('a text is not a plain absolute URL');
  return host.toLowerCase().replace(/\.$/, '');
}
