import type { JsonObject } from '#json';
import type { HttpOrigin } from '../../http/origin.ts';
import { BackendFailure } from '../failure.ts';
import { inlineText, percentEncode, type Style } from './styles.ts';

export const PLACEHOLDER = /\{([^{}]+)\}/g;

/** Some servers decode a slash, or drop `;…`, before they resolve dots; so those end a segment too. */
const DOT_SEGMENT = /^[^?]*?(?:\/|%2F|%5C)\.\.?(?:$|[/;?]|%2F|%5C|%3B|%3F|%23|%00)/;

/** A path added to the Backend's address, whose own query it keeps. */
export function pathBelow({ pathname, search }: HttpOrigin, path: string): string {
  return pathname.replace(/\/$/, '') + path + (path.includes('?') ? search.replace('?', '&') : search);
}

/** Fills a path's placeholders. Each value is encoded, so it stays within its segment. */
export function compilePath(template: string, styles: Map<string, Style>): (args: JsonObject) => string {
  // Literal text and names take turns.
  const pieces = template
    .split(PLACEHOLDER)
    .map((piece, at) => (at % 2 ? piece : piece.replace(/[^!-~]+|["<>\\^`|]/g, percentEncode)));
  return (args) => {
    let path = pieces[0]!;
    for (let at = 1; at < pieces.length; at += 2) {
      const name = pieces[at]!;
      const value = Object.hasOwn(args, name) ? args[name] : undefined;
      const text = value == null ? '' : inlineText(name, value, styles.get(name), percentEncode);
      if (text === '') throw new BackendFailure('bad_arguments', `"${name}" must be given, and not be empty.`);
      path += text + pieces[at + 1]!;
    }
    if (!DOT_SEGMENT.test(path)) return path;
    throw new BackendFailure(
      'bad_arguments',
      'An argument that goes into the path cannot be "." or "..", or hold them between slashes.',
    );
  };
}
