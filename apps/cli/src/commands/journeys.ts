import { type Command, Option } from 'commander';
import { examples, lazily } from '../command.ts';

const STATUSES = ['running', 'waiting', 'completed', 'ended', 'cancelled', 'failed'];

export default (program: Command): void => {
  const journeys = program.command('journeys').description('Start, follow and try out journeys');
  const actions = () => import('../journeys/journeys.ts');
  const withEvent = (name: string, description: string): Command =>
    journeys
      .command(name)
      .description(description)
      .argument('<journey>', 'the name of a Journey')
      .requiredOption('--subject <id>', 'whom the journey is for')
      .option('--type <type>', 'the type of the event (default: the first that it starts on, or its only signal)')
      .option('--data <json>', 'the data of the event')
      .option('--id <id>', 'the id of the event; a repeated one changes nothing (default: a new one)');

  withEvent('start', 'Start a journey for a subject')
    .addHelpText('after', examples('mcpbus journeys start renewal --subject C-1001'))
    .action(lazily(actions, 'start'));

  withEvent('signal', 'Give an event to the journey that is under way for a subject')
    .addHelpText('after', examples('mcpbus journeys signal renewal --subject C-1001 --type quote.declined'))
    .action(lazily(actions, 'signal'));

  withEvent('simulate', 'Show what a journey would be offered, and in what order, without acting')
    .addHelpText('after', examples('mcpbus journeys simulate renewal --subject C-1001'))
    .action(lazily(actions, 'simulate'));

  journeys
    .command('list')
    .description('Show journeys, newest first')
    .argument('[journey]', 'only those of this name')
    .option('--subject <id>', 'only those for this subject')
    .addOption(new Option('--status <status>', 'only those in this state').choices(STATUSES))
    .addHelpText('after', examples('mcpbus journeys list renewal --status waiting'))
    .action(lazily(actions, 'list'));

  const withId = (name: string, description: string): Command =>
    journeys
      .command(name)
      .description(description)
      .argument('<id>', 'the id of a journey')
      .addHelpText('after', examples(`mcpbus journeys ${name} 01960f2e-7c1a-7b3e-9d55-3f8a2c6b1e04`));

  withId('show', 'Show one journey: its steps, and what it waits for').action(lazily(actions, 'show'));
  withId('cancel', 'End a journey').action(lazily(actions, 'cancel'));
  withId('resume', 'Let a journey go on after a handoff, or after a write that got no answer')
    .option('--result <json>', 'what you found, for later steps to read')
    .option('--done', 'the write took effect: do not ask the gateway again')
    .action(lazily(actions, 'resume'));
};
