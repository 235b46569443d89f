import { Injectable } from '@nestjs/common';
import { Handler, type HandlerContext } from 'mcpbus/fabric';

interface Entry {
  id: string;
  amount: number;
  status: string;
}

interface Statement {
  name: string;
  owed: number;
  paid: number;
  open_invoices: string[];
}

const total = (entries: Entry[]) => entries.reduce((cents, { amount }) => cents + Math.round(amount * 100), 0) / 100;

@Injectable()
export class Statements {
  /** One tool in place of three calls and a sum, which a model would have to get right. */
  @Handler('supplier-statement')
  async ofSupplier({ supplier_id }: { supplier_id: string }, bus: HandlerContext): Promise<Statement> {
    const [{ name }, { invoices }, { payments }] = await Promise.all([
      bus.call<{ name: string }>('finance.supplier.get', { supplier_id }),
      bus.call<{ invoices: Entry[] }>('finance.invoice.list', { supplier_id, status: 'open' }),
      bus.call<{ payments: Entry[] }>('finance.payment.list', { supplier_id, status: 'executed' }),
    ]);
    return { name, owed: total(invoices), paid: total(payments), open_invoices: invoices.map(({ id }) => id) };
  }
}
