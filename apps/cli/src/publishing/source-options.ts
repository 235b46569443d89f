import type { Command } from 'commander';
import type { GlobalOptions } from '../command.ts';

export interface SourceOptions extends GlobalOptions {
  source?: string;
  values?: string;
}

/** What `plan` and `apply` both take. */
export function withSourceOptions(command: Command): Command {
  return command
    .argument('<dir>', 'a folder of documents')
    .option('--source <name>', 'the source whose documents these replace (default: the name of the folder)')
    .option('--values <file>', 'values for each ${name} in the documents');
}
