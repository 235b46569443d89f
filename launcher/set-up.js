// Runs on Node 20, before any dependency is installed. Prints the PATH on which the product can run.
import { delimiter } from 'node:path';
import { binaries, isCheckout, updateCheckout } from './checkout.js';
import { node, postgres, provide } from './programs.js';

function putOnPath(folder) {
  if (folder) process.env.PATH = folder + delimiter + process.env.PATH;
}

if (process.env.DEFERRED_CA_CERTS) process.env.NODE_EXTRA_CA_CERTS = process.env.DEFERRED_CA_CERTS;

try {
  if (process.argv.includes('--with-postgres')) putOnPath(await provide(postgres));
  putOnPath(await provide(node));
  if (isCheckout) {
    putOnPath(binaries);
    await updateCheckout();
  }
  console.log(process.env.PATH);
} catch (error) {
  console.error(`error: ${error.message}`);
  process.exitCode = 1;
}
