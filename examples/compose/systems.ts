// Usage: systems.js DOMAIN SECRETS_FOLDER STATE_FOLDER
// One domain's backends, on ports from 9001. Their credentials go into the folder that its fabric reads.
import { readFileSync } from 'node:fs';
import { writePrivately } from '../../apps/cli/src/dev/keys.ts';
import { startAccounts } from '../acme/systems/accounts.ts';
import { startCarrier } from '../acme/systems/carrier.ts';
import { startCrm } from '../acme/systems/crm.ts';
import { startErp } from '../acme/systems/erp.ts';
import { startTaxOffice } from '../acme/systems/tax-office.ts';
import { startWarehouse } from '../acme/systems/warehouse.ts';
import { relay } from './relay.ts';
import { values } from './values.ts';

const [domain = '', secrets = '', state = ''] = process.argv.slice(2);

if (domain === 'sales') {
  const password = readFileSync(process.env.WAREHOUSE_PASSWORD_FILE!, 'utf8');
  await startWarehouse(values.warehouse_url.replace('//', `//${values.warehouse_user}:${password}@`));
  writePrivately(secrets, 'warehouse-password', password);
  expose('crm', await startCrm(state), values.crm_url);
} else if (domain === 'finance') {
  expose('accounts', await startAccounts(state), values.accounts_url);
  expose('tax-office', await startTaxOffice(), values.tax_office_url);
} else {
  expose('erp', await startErp(state), values.erp_url);
  expose('carrier', await startCarrier(values.carrier_contract), values.carrier_url);
}
console.log('ready');

/** The systems listen on loopback, so each is relayed from the port that the documents name. */
function expose(name: string, { url, secret }: { url: string; secret?: string }, address: string): void {
  if (secret) writePrivately(secrets, `${name}-token`, secret);
  relay(
    { host: '0.0.0.0', port: Number(new URL(address).port) },
    { host: '127.0.0.1', port: Number(new URL(url).port) },
  );
}
