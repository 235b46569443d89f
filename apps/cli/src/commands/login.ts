import type { Command } from 'commander';
import { examples, integer, lazily } from '../command.ts';

export default (program: Command): void => {
  program
    .command('login')
    .description('Sign in as an operator of the bus at MCPBUS_URL')
    .option('--device', 'sign in on another device, with a code')
    .option('--no-browser', 'print the link, and open no browser')
    .option('--port <port>', 'the loopback port to return to, for a provider that wants a fixed one', integer(1, 65535))
    .option('--issuer <url>', 'which identity provider, if the bus trusts several')
    .addHelpText('after', examples('MCPBUS_URL=https://bus.example.com mcpbus login', 'mcpbus login --device'))
    .action(lazily(() => import('../identity/login.ts'), 'login'));

  program
    .command('logout')
    .description('End the sign-in to the bus at MCPBUS_URL')
    .addHelpText('after', examples('MCPBUS_URL=https://bus.example.com mcpbus logout'))
    .action(lazily(() => import('../identity/login.ts'), 'logout'));
};
