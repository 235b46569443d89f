import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { parse } from 'yaml';

export const ACME = fileURLToPath(new URL('examples/acme', import.meta.resolve('#package')));

/** What `${name}` stands for in Acme's documents, where each domain's systems are on a host of their own. */
export const values = {
  ...(parse(readFileSync(`${ACME}/values.yaml`, 'utf8')) as { carrier_contract: string }),
  crm_url: 'http://sales-systems:9001/mcp',
  warehouse_url: 'postgres://warehouse:5432/warehouse',
  warehouse_user: 'warehouse',
  accounts_url: 'http://finance-systems:9001',
  tax_office_url: 'http://finance-systems:9002/vat',
  erp_url: 'http://support-systems:9001',
  carrier_url: 'grpc://support-systems:9002',
};
