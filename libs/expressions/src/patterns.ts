import { LRUCache } from 'lru-cache';
import { RE2JS } from 're2js';
import { ExpressionError } from './errors.ts';

const MAX_LENGTH = 4000;
const MAX_PROGRAM = 10_000;
const compiled = new LRUCache<string, RE2JS>({
  maxSize: 1_000_000,
  sizeCalculation: (pattern) => 100 + pattern.programSize(),
});

/** A regular expression that matches in time linear in the text. Throws if it would need backtracking. */
export function compilePattern(source: string): RE2JS {
  let pattern = compiled.get(source);
  if (!pattern) compiled.set(source, (pattern = compile(source)));
  return pattern;
}

function compile(source: string): RE2JS {
  if (source.length > MAX_LENGTH) throw new ExpressionError(`a pattern is past the limit of ${MAX_LENGTH} characters`);
  let pattern: RE2JS;
  try {
    pattern = RE2JS.compile(RE2JS.translateRegExp(source));
  } catch (cause) {
    throw new ExpressionError(
      'a pattern is not valid RE2, which has no lookaround, back-references or counts above 1000',
      { cause },
    );
  }
  if (pattern.programSize() > MAX_PROGRAM) throw new ExpressionError('a pattern repeats too much to match quickly');
  return pattern;
}
