import { Option, type Command } from 'commander';
import { collect, examples, lazily } from '../command.ts';

export default (program: Command): void => {
  program
    .command('test')
    .description('Run the examples of capabilities against their backends, and their tasks against a model')
    .argument('<dir>', 'a folder of documents')
    .option('--domain <domain>', 'only the capabilities of this domain', collect)
    .option('--writes', 'also run the examples of R2 to R4, which change things')
    .option('--values <file>', 'values for ${name} in documents; the stand-ins of dev.systems are then not started')
    .addOption(new Option('--model-url <url>', 'the base of a Chat Completions API').env('MCPBUS_MODEL_URL'))
    .addOption(new Option('--model <name>', 'the model to ask; its key is MCPBUS_MODEL_KEY').env('MCPBUS_MODEL'))
    .addHelpText(
      'after',
      examples(
        'mcpbus test examples/acme',
        'mcpbus test . --values staging.yaml --model-url http://127.0.0.1:8000/v1 --model qwen3',
      ),
    )
    .action(lazily(() => import('../testing/test.ts'), 'runTest'));
};
