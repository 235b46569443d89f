import { CommanderError } from 'commander';
import { UsageError } from './command.ts';
import { printError } from './output.ts';
import { createProgram } from './program.ts';

function report(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  printError(error);
  return error instanceof UsageError ? 2 : 1;
}

// A reader that has seen enough, such as `head`, is no failure.
process.stdout.on('error', (error: NodeJS.ErrnoException) => process.exit(error.code === 'EPIPE' ? 0 : 1));

try {
  await (await createProgram()).parseAsync();
} catch (error) {
  process.exitCode = report(error);
}
