import { InvalidArgumentError, type Command } from 'commander';

/** The options that every command takes. */
export interface GlobalOptions {
  json?: boolean;
  as?: string;
  group?: string[];
}

/** Wrong usage: the command exits with 2. Any other error exits with 1. */
export class UsageError extends Error {}

/**
 * An action that is imported only when its command runs, which keeps `--help` quick.
 * The export `name` is called with the command's arguments, then its options merged with the global ones.
 */
export function lazily<Name extends string>(
  load: () => Promise<Record<NoInfer<Name>, (...parameters: never[]) => unknown>>,
  name: Name,
): (this: Command) => Promise<void> {
  return async function () {
    const action = (await load())[name] as (...parameters: unknown[]) => unknown;
    await action(...this.processedArgs, this.optsWithGlobals());
  };
}

/** The closing part of a command's help. */
export function examples(...lines: string[]): string {
  return ['', lines.length > 1 ? 'Examples:' : 'Example:', ...lines.map((line) => `  ${line}`)].join('\n');
}

/** Parses an option that may be repeated. */
export function collect(value: string, previous: string[] = []): string[] {
  return [...previous, value];
}

/** Parses an option or argument that is a whole number. */
export function integer(min: number, max = Number.MAX_SAFE_INTEGER): (text: string) => number {
  const range = max === Number.MAX_SAFE_INTEGER ? `of at least ${min}` : `from ${min} to ${max}`;
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
    throw new InvalidArgumentError(`Give a whole number ${range}.`);
  };
}
