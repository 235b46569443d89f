import { Option, type Command } from 'commander';
import { collect, examples, lazily } from '../command.ts';

const load = () => import('../importing/import.ts');

export default (program: Command): void => {
  const parent = program.command('import').description('Print documents for a system, from its own description');
  const source = (usage: string, description: string, unchosen = 'list what there is') =>
    parent
      .command(usage)
      .description(`${description}. Without --operation or --all, ${unchosen}`)
      .option('--operation <id...>', 'import these operations', collect)
      .addOption(new Option('--all', 'import every operation').conflicts('operation'))
      .option('--name <name>', 'the name of the Backend, which begins each capability’s (default: from the source)')
      .option('--domain <domain>', 'the domain that serves it (default: the name)')
      .option('--owner <owner>', 'who answers for it (default: the domain’s team)')
      .option('--url <url>', 'its address, in place of every one that the source names');

  source('mcp [url]', 'Import the tools, prompts and resources of an MCP server', 'import them all')
    .option('--process <name>', 'in place of a URL: a stdio server that the settings declare')
    .option('--config <file>', 'the settings that declare it', 'mcpbus.config.yaml')
    .option('--secret <name>', 'the secret that holds its bearer token, read here from MCPBUS_SECRET_<NAME>')
    .addOption(new Option('--list', 'only list what there is').conflicts(['operation', 'all', 'update']))
    .option('--update <file>', 'bring an earlier import up to date in place, keeping edits and comments')
    .addHelpText(
      'after',
      examples(
        'mcpbus import mcp https://crm.internal/mcp --name crm --domain sales > bus/crm.yaml',
        'mcpbus import mcp https://crm.internal/mcp --update bus/crm.yaml',
        'mcpbus import mcp --process files --domain support > bus/files.yaml',
      ),
    )
    .action(lazily(() => import('../importing/mcp.ts'), 'importMcp'));
  source('openapi <file>', 'Import a REST API from Swagger 2 or OpenAPI 3')
    .addHelpText(
      'after',
      examples(
        'mcpbus import openapi erp.yaml',
        'mcpbus import openapi erp.yaml --operation getOrder --domain support > bus/erp.yaml',
      ),
    )
    .action(lazily(load, 'importOpenApi'));
  source('wsdl <file>', 'Import a SOAP service from WSDL 1.1')
    .addHelpText(
      'after',
      examples('mcpbus import wsdl billing.wsdl --operation GetInvoice --domain finance > bus/billing.yaml'),
    )
    .action(lazily(load, 'importWsdl'));
  source('grpc <file>', 'Import a gRPC service from a descriptor set')
    .addHelpText(
      'after',
      examples(
        'buf build -o stock.binpb',
        'mcpbus import grpc stock.binpb --all --url grpcs://stock.internal > bus/stock.yaml',
      ),
    )
    .action(lazily(load, 'importGrpc'));
};
