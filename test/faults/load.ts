import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { RevocationService } from '#proto/entitlements/v1/revocation';
import { ApprovalService } from '#proto/ledger/v1/approvals';
import { apiClient } from '../../apps/cli/src/api.ts';
import type { Cluster } from '../cluster/cluster.ts';
import { Agent, type Reply } from '../support/agent.ts';
import { PAYERS, PAYMENT_LIMIT } from './bank.ts';
import { Random } from './random.ts';

/** Something that an agent wants done, in one call or in several identical ones. */
export interface Intent {
  readonly ref: string;
  readonly client: string;
  readonly tool: string;
  readonly args?: { amount?: number; memo?: string };
  readonly key?: string;
  /** Why it must never reach the backend. */
  forbidden?: string;
}

/** A call as its caller saw it. */
export interface Call {
  readonly intent: Intent;
  readonly trace: string;
  /** The outcome; or `not_found`, `forbidden`, `spool_full` or `no_answer`. */
  readonly ending: string;
  readonly detail: string;
}

export const FAILURES = ['unavailable', 'unknown', 'spool_full', 'no_answer'];

const CALLERS = 128;
const BULK = 'x'.repeat(60_000);
const TRIES = 3;
const CALL_TIMEOUT_MS = 90_000;
/** Each payer wants about half as much again as its budget, so some budget is always about to run out. */
const INTENTS_A_PAYER = 250;

/** Agents that read, pay, retry, overspend and overreach, and operators who approve and revoke. */
export class Load {
  readonly intents = new Map<string, Intent>();
  readonly calls: Call[] = [];
  /** A revocation rightly fails the calls of that client that are in flight. */
  revokes = true;
  readonly #agents = new Map<string, Agent>();
  readonly #revoked: string[] = [];
  #callers: Promise<void>[] = [];
  #isRunning = false;

  constructor(
    private readonly cluster: Cluster,
    private readonly seed: string,
  ) {}

  start(): void {
    this.#isRunning = true;
    this.#callers = Array.from({ length: CALLERS }, async () => {
      while (this.#isRunning) await this.#next();
    });
  }

  async stop(): Promise<void> {
    this.#isRunning = false;
    await Promise.all(this.#callers);
  }

  /** A read with a large record. */
  async bulkyCall(): Promise<string> {
    return (await this.#call(this.#intend({ client: 'reader', tool: 'balance', args: { memo: BULK } }))).ending;
  }

  #next(): Promise<unknown> {
    const random = new Random(`${this.seed} intent ${this.intents.size}`);
    const client = this.#payer(0);
    const args = { amount: random.between(1, PAYMENT_LIMIT) };
    const attempt = (intent: Omit<Intent, 'ref'>) => this.#attempt(this.#intend(intent));
    const roll = random.between(1, 1000);
    if (roll <= 100) return attempt({ client, tool: 'pay', args });
    if (roll <= 170)
      return this.#payWithKey(this.#intend({ client, tool: 'pay', args, key: `key-${this.intents.size}` }));
    if (roll <= 200) return attempt({ client: 'reader', tool: 'pay', args, forbidden: 'it is not entitled' });
    if (roll <= 230) return attempt({ client, tool: 'pay', args: { amount: 101 }, forbidden: 'a rule denies it' });
    if (roll <= 245)
      return this.#wire(this.#intend({ client, tool: 'wire', args, forbidden: 'nobody approved it' }), random);
    if (roll <= 249 && this.revokes && this.intents.size > 2 * INTENTS_A_PAYER)
      return Promise.all([attempt({ client, tool: 'balance' }), this.#revoke(this.#payer(2))]);
    if (roll <= 280 && this.#revoked.length > 0)
      return attempt({ client: this.#revoked.at(-1)!, tool: 'balance', forbidden: 'its client is revoked' });
    return attempt({ client, tool: 'balance' });
  }

  /** With a key, a call may be sent twice at once, and again after it has succeeded. */
  async #payWithKey(intent: Intent): Promise<void> {
    await Promise.all([this.#attempt(intent), this.#attempt(intent)]);
    await this.#attempt(intent);
  }

  async #wire(intent: Intent, random: Random): Promise<void> {
    const id = (await this.#attempt(intent))?.decision?.approvalId;
    if (id && !random.oneIn(3)) {
      delete intent.forbidden;
      const token = await this.cluster.mint.operator('controller', { groups: ['controllers'] });
      await apiClient(ApprovalService, { url: this.cluster.url, token })
        .approve({ id })
        .catch(() => {});
    }
    // One approval is good for one wire, however many calls race for it, and even after that one is done.
    await Promise.all([this.#attempt(intent), this.#attempt(intent)]);
    await this.#attempt(intent);
  }

  async #revoke(name: string): Promise<void> {
    const revocations = await this.cluster.api(RevocationService);
    const confirmation = await revocations.revoke({ kind: 'client', name }).catch(() => undefined);
    if (confirmation?.unconfirmed.length === 0) {
      this.#revoked.push(name);
      await this.#attempt(this.#intend({ client: name, tool: 'balance', forbidden: 'its client is revoked' }));
    }
  }

  /** Like an agent, it tries again after any failure, even where it was told that the outcome is unknown. */
  async #attempt(intent: Intent): Promise<Reply | undefined> {
    for (let tries = 1; tries <= TRIES; tries++) {
      const { ending, reply } = await this.#call(intent);
      if (!FAILURES.includes(ending)) return reply;
      await sleep(300 * tries);
    }
    return undefined;
  }

  async #call(intent: Intent): Promise<{ ending: string; reply?: Reply }> {
    const { client, tool, ref, args, key } = intent;
    const trace = randomBytes(16).toString('hex');
    const headers = { traceparent: `00-${trace}-${trace.slice(16)}-00`, 'idempotency-key': key };
    const options = { headers, signal: AbortSignal.timeout(CALL_TIMEOUT_MS) };
    const reply = await this.#agent(client)
      .call(tool, { ref, ...args }, options)
      .catch(() => undefined);
    const ending = endingOf(reply);
    const detail = FAILURES.includes(ending) ? `${new Date().toISOString()} ${reply?.status} ${reply?.text}` : '';
    this.calls.push({ intent, trace, ending, detail });
    return { ending, reply };
  }

  #intend(wanted: Omit<Intent, 'ref'>): Intent {
    const intent = { ref: `r${this.intents.size}`, ...wanted };
    this.intents.set(intent.ref, intent);
    return intent;
  }

  #payer(turnsAgo: number): string {
    return `payer-${(Math.floor(this.intents.size / INTENTS_A_PAYER) - turnsAgo) % PAYERS}`;
  }

  #agent(client: string): Agent {
    const { url, mint } = this.cluster;
    if (!this.#agents.has(client)) this.#agents.set(client, new Agent(`${url}/mcp`, mint.agent(client)));
    return this.#agents.get(client)!;
  }
}

function endingOf(reply: Reply | undefined): string {
  if (reply?.outcome) return reply.outcome;
  if (reply?.status === 403) return 'forbidden';
  if (reply?.error?.code === -32602) return 'not_found';
  return reply?.status === 503 && reply.text.includes('spool') ? 'spool_full' : 'no_answer';
}
