import { join } from 'node:path';
import { serve, type System } from './http.ts';
import { find, refuse, Store } from './store.ts';

const line = (MATNR: string, MENGE: number, NETPR: number) => ({ MATNR, MENGE, NETPR, MEINS: 'ST', WERKS: '1000' });

const SEED = {
  orders: [
    {
      id: '1001',
      KUNNR: 'C-100',
      STATUS: 'DELIVERED',
      AUDAT: '21/09/2026',
      LFDAT: '30/09/2026',
      LINES: [line('BELL-1', 10, 9)],
    },
    {
      id: '1002',
      KUNNR: 'C-100',
      STATUS: 'DELIVERED',
      AUDAT: '02/10/2026',
      LFDAT: '09/10/2026',
      LINES: [line('WHEEL-28', 6, 150)],
    },
    {
      id: '1003',
      KUNNR: 'C-200',
      STATUS: 'DELIVERED',
      AUDAT: '05/10/2026',
      LFDAT: '19/10/2026',
      LINES: [line('FRAME-M', 20, 450)],
    },
    {
      id: '1004',
      KUNNR: 'C-200',
      STATUS: 'SHIPPED',
      AUDAT: '14/12/2026',
      LFDAT: null,
      LINES: [line('BELL-1', 5, 9), line('WHEEL-28', 2, 150)],
    },
  ],
  returns: [] as { id: string; order_id: string; reason: string }[],
};

const RETURNS_POLICY = `# Returns

A delivered order can be returned once, in full. A support lead approves a refund above 500.
A refund above 5,000 is handled by the customer's account manager.
`;

/** With these an order has 80 fields, of which a model needs six. */
const CUSTOM_FIELDS = Object.fromEntries(Array.from({ length: 70 }, (_, index) => [`ZZ_FIELD_${index + 1}`, '']));

/** The ERP: a REST API with wide records, cryptic names and day-first dates. */
export function startErp(stateDir: string): Promise<System> {
  const store = new Store(join(stateDir, 'erp.json'), SEED);
  const { orders, returns } = store.state;

  return serve((app) => {
    app.get<{ Params: { id: string } }>('/orders/:id', ({ params }) => {
      const { id, ...order } = find(orders, params.id, 'order');
      const NETWR = order.LINES.reduce((total, { MENGE, NETPR }) => total + MENGE * NETPR, 0);
      return { VBELN: id, ...order, NETWR, WAERK: 'EUR', VKORG: '1000', MARGIN_PCT: 31.5, ...CUSTOM_FIELDS };
    });
    app.post<{ Body: { order_id: string; reason: string } }>('/returns', ({ body: { order_id, reason } }) => {
      const order = find(orders, order_id, 'order');
      if (order.STATUS !== 'DELIVERED') refuse(409, `Order ${order_id} is ${order.STATUS}, and cannot be returned.`);
      order.STATUS = 'RETURNED';
      returns.push({ id: `R-${returns.length + 1}`, order_id, reason });
      return store.saved(returns.at(-1));
    });
    app.get('/policies/returns', (_request, reply) => reply.type('text/markdown').send(RETURNS_POLICY));
  });
}
