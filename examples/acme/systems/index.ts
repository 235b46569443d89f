import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import type { Systems, SystemsContext } from '../../../apps/cli/src/dev/systems.ts';
import { startAccounts } from './accounts.ts';
import { startCarrier } from './carrier.ts';
import { startCrm } from './crm.ts';
import { startErp } from './erp.ts';
import { startTaxOffice } from './tax-office.ts';
import { startWarehouse } from './warehouse.ts';

/** Starts Acme's systems, and tells `mcpbus dev` where they are and what they want as credentials. */
export async function start({ stateDir, databaseUrl, folder }: SystemsContext): Promise<Systems> {
  const systems = await Promise.all([
    startCrm(stateDir),
    startWarehouse(databaseUrl),
    startAccounts(stateDir),
    startTaxOffice(),
    startErp(stateDir),
    startCarrier(parse(readFileSync(join(folder, 'values.yaml'), 'utf8')).carrier_contract),
  ]);
  const [crm, warehouse, accounts, taxOffice, erp, carrier] = systems;
  const mailer = [join(import.meta.dirname, 'mailer.js'), join(stateDir, 'outbox.jsonl')];
  return {
    values: {
      crm_url: `${crm.url}/mcp`,
      warehouse_url: warehouse.url,
      warehouse_user: warehouse.user,
      accounts_url: accounts.url,
      tax_office_url: `${taxOffice.url}/vat`,
      erp_url: erp.url,
      carrier_url: carrier.url,
    },
    secrets: {
      sales: { 'crm-token': crm.secret, 'warehouse-password': warehouse.secret },
      finance: { 'accounts-token': accounts.secret, 'tax-office-token': taxOffice.secret },
      support: { 'erp-token': erp.secret },
    },
    settings: { processes: { mailer: { command: process.execPath, args: mailer, domain: 'support' } } },
    async stop() {
      await Promise.all(systems.map((system) => system.stop()));
    },
  };
}
