import type { Command } from 'commander';
import { collect } from '../command.ts';

/** Adds to a command the argument and options that say who the agent is. */
export function asClient(command: Command): Command {
  return command
    .argument('<client>', 'the client id')
    .option('--user <name>', 'the user that the client acts for; give their groups with --group')
    .option('--scope <scope>', 'a scope that the token carries (repeatable)', collect)
    .option('--dpop', 'bind the token to a key and prove it, as an R4 tool demands');
}
