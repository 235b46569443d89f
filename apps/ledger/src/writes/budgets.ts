import { hash } from 'node:crypto';
import { Decimal } from 'decimal.js';
import type { BudgetCharge } from '#records';
import { columnsOf, type Transaction } from '../store/transaction.ts';

/** What one admission took from one budget. */
export interface Charge {
  readonly budget: string;
  readonly expiresAt: string;
  readonly amount: string;
}

export interface Shortfall {
  readonly demand: BudgetCharge;
  readonly spent: string;
}

/** Amounts are held below 10^100 and to 100 places, so every sum is exact. */
const PLACES = 100;
const Money = Decimal.clone({ precision: 3 * PLACES });
const TOO_LARGE = new Money(10).pow(PLACES);
const AMOUNT = /^\d+(\.\d+)?(e[+-]?\d{1,4})?$/i;
/** Charges that expire within this part of a window share a row, and expire with the last of them. */
const STEPS_A_WINDOW = 10_000;

const SPENT = `
  SELECT budget, (spent - (SELECT coalesce(sum(amount), 0) FROM charges c WHERE c.budget = b.budget AND expires_at <= $2))::text AS spent
  FROM budgets b WHERE budget = ANY($1::text[])`;

const CHARGE = `
  WITH added AS (
    SELECT budget, expires_at, sum(amount) * $4::int AS amount
    FROM unnest($1::text[], $2::timestamptz[], $3::numeric[]) AS one (budget, expires_at, amount) GROUP BY 1, 2
  ), kept AS (
    INSERT INTO charges SELECT * FROM added
    ON CONFLICT (budget, expires_at) DO UPDATE SET amount = charges.amount + excluded.amount
  )
  INSERT INTO budgets SELECT budget, sum(amount) FROM added GROUP BY 1
  ON CONFLICT (budget) DO UPDATE SET spent = budgets.spent + excluded.spent`;

const DROP_EXPIRED = `
  WITH gone AS (DELETE FROM charges WHERE expires_at <= $1 RETURNING budget, amount)
  UPDATE budgets b SET spent = spent - total
  FROM (SELECT budget, sum(amount) AS total FROM gone GROUP BY 1) g WHERE g.budget = b.budget`;

/** The budgets that one batch draws on. Needs the `writes` lock. */
export class Budgets {
  readonly #keys = new Map<BudgetCharge, string>();
  readonly #spent = new Map<string, Decimal>();
  readonly #charges: Charge[] = [];

  constructor(
    private readonly tx: Transaction,
    private readonly now: Date,
  ) {}

  async load(demands: readonly BudgetCharge[]): Promise<void> {
    if (demands.length === 0) return;
    for (const demand of demands) {
      this.#keys.set(demand, hash('sha256', JSON.stringify([demand.policy, demand.name, demand.per]), 'base64url'));
    }
    const keys = [...new Set(this.#keys.values())];
    for (const { budget, spent } of await this.tx.read<{ budget: string; spent: string }>(SPENT, [keys, this.now])) {
      this.#spent.set(budget, new Money(spent));
    }
  }

  /** Charges every budget, or none. */
  charge(demands: readonly BudgetCharge[]): Charge[] | Shortfall {
    const totals = new Map<string, Decimal>();
    const charges: Charge[] = [];
    for (const demand of demands) {
      const budget = this.#keys.get(demand)!;
      const spent = totals.get(budget) ?? this.#spent.get(budget) ?? new Money(0);
      const amount = amountOf(demand.amount);
      const total = amount && spent.plus(amount);
      if (!total || !AMOUNT.test(demand.max) || total.gt(demand.max)) return { demand, spent: spent.toFixed() };
      totals.set(budget, total);
      charges.push({ budget, expiresAt: this.#expiryOf(demand), amount: amount.toFixed() });
    }
    for (const [budget, total] of totals) this.#spent.set(budget, total);
    this.#charges.push(...charges);
    return charges;
  }

  save(): void {
    write(this.tx, this.#charges, 1);
  }

  #expiryOf({ windowMs }: BudgetCharge): string {
    const step = Math.ceil(windowMs / STEPS_A_WINDOW);
    return new Date(Math.ceil((this.now.getTime() + windowMs) / step) * step).toISOString();
  }
}

/** A refund expires with its charge, so it is right whether or not that has already left the window. */
export function refund(tx: Transaction, charges: readonly Charge[]): void {
  write(tx, charges, -1);
}

export function dropExpiredCharges(tx: Transaction, now: Date): void {
  tx.write(DROP_EXPIRED, [now]);
}

function write(tx: Transaction, charges: readonly Charge[], sign: 1 | -1): void {
  if (charges.length > 0) tx.write(CHARGE, [...columnsOf(charges, 'budget', 'expiresAt', 'amount'), sign]);
}

function amountOf(text: string): Decimal | undefined {
  const amount = AMOUNT.test(text) ? new Money(text).toDecimalPlaces(PLACES, Decimal.ROUND_UP) : undefined;
  return amount?.lt(TOO_LARGE) ? amount : undefined;
}
