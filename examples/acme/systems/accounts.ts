import { join } from 'node:path';
import { serve, type System } from './http.ts';
import { find, refuse, Store } from './store.ts';

const SEED = {
  suppliers: [
    { id: 'S-1', name: 'Alpine Alloys', vat_number: 'DE123456789' },
    { id: 'S-2', name: 'Rubber Works', vat_number: 'FR12345678901' },
  ],
  invoices: [
    { id: 'INV-1', supplier_id: 'S-1', amount: 420, due: '2027-01-15', status: 'open' },
    { id: 'INV-2', supplier_id: 'S-1', amount: 14_500, due: '2027-01-31', status: 'open' },
    { id: 'INV-3', supplier_id: 'S-2', amount: 12_000, due: '2027-02-10', status: 'open' },
  ],
  payments: [] as { id: string; invoice_id: string; supplier_id: string; amount: number; status: string }[],
};

type ById = { Params: { id: string } };
type Filtered = { Querystring: Record<string, string> };

const matching = <Row extends Record<string, unknown>>(rows: Row[], filter: Record<string, string>) =>
  rows.filter((row) => Object.entries(filter).every(([field, value]) => row[field] === value));

/** Accounts payable: a REST API in which a payment is first drafted, then executed. */
export function startAccounts(stateDir: string): Promise<System> {
  const store = new Store(join(stateDir, 'accounts.json'), SEED);
  const { suppliers, invoices, payments } = store.state;

  return serve((app) => {
    app.get<ById>('/suppliers/:id', ({ params }) => find(suppliers, params.id, 'supplier'));
    app.get<Filtered>('/invoices', ({ query }) => ({ invoices: matching(invoices, query) }));
    app.get<ById>('/invoices/:id', ({ params }) => find(invoices, params.id, 'invoice'));
    app.get<Filtered>('/payments', ({ query }) => ({ payments: matching(payments, query) }));
    app.get<ById>('/payments/:id', ({ params }) => find(payments, params.id, 'payment'));
    app.post<{ Body: { invoice_id: string } }>('/payments', ({ body }) => {
      const { id: invoice_id, supplier_id, amount } = find(invoices, body.invoice_id, 'invoice');
      payments.push({ id: `PAY-${payments.length + 1}`, invoice_id, supplier_id, amount, status: 'draft' });
      return store.saved(payments.at(-1));
    });
    app.post<ById>('/payments/:id/execute', ({ params }) => {
      const payment = find(payments, params.id, 'payment');
      const invoice = find(invoices, payment.invoice_id, 'invoice');
      if (invoice.status === 'paid') refuse(409, `Invoice ${invoice.id} is already paid.`);
      invoice.status = 'paid';
      payment.status = 'executed';
      return store.saved(payment);
    });
  });
}
