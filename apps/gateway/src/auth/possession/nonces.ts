import { randomBytes } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { ProofService, Spending, type SpendProofRequest } from '#proto/gateway/v1/proofs';
import type { Client } from '#rpc';
import { Serves, ServiceContext } from '#service';

type Spend = Pick<SpendProofRequest, 'nonce' | 'proof'>;

/** A nonce, and the proofs that have been made with it. */
interface Generation {
  readonly nonce: string;
  readonly startedAtMs: number;
  readonly spent: Set<string>;
}

const HANDED_OUT_FOR_MS = 120_000;
const ACCEPTED_FOR_MS = 2 * HANDED_OUT_FOR_MS;
const MAX_PROOFS_A_NONCE = 500_000;
const PEER_TIMEOUT_MS = 2000;

/**
 * Makes a DPoP proof good once, across replicas, with no database. A proof must hold a nonce, and only the replica that
 * issued the nonce can spend it. The memory of a nonce's proofs is lost only with the nonce itself, so a restart, a
 * partition or a flood makes clients fetch a new nonce, and never lets a proof through twice.
 */
@Serves(ProofService)
export class Nonces {
  #generations: Generation[] = [];
  readonly #issuers = new LRUCache<string, Client<typeof ProofService>>({ max: 1000 });

  constructor(private readonly context: ServiceContext) {}

  get current(): string {
    const [newest] = this.#generations;
    if (newest && Date.now() - newest.startedAtMs < HANDED_OUT_FOR_MS && newest.spent.size < MAX_PROOFS_A_NONCE)
      return newest.nonce;
    const nonce = `${this.context.runId}.${randomBytes(16).toString('base64url')}`;
    this.#generations = [{ nonce, startedAtMs: Date.now(), spent: new Set() }, ...this.#generations.slice(0, 1)];
    return nonce;
  }

  async spend(request: Spend): Promise<Spending> {
    if (request.nonce.startsWith(this.context.runId)) return this.spendProof(request).spending;
    return this.#spendElsewhere(request).catch(() => {
      this.#issuers.delete(request.nonce);
      return Spending.STALE_NONCE;
    });
  }

  spendProof({ nonce, proof }: Spend): { spending: Spending } {
    const generation = this.#generations.find((one) => one.nonce === nonce);
    if (generation?.spent.has(proof)) return { spending: Spending.REPLAYED };
    if (
      !generation ||
      Date.now() - generation.startedAtMs > ACCEPTED_FOR_MS ||
      generation.spent.size >= MAX_PROOFS_A_NONCE
    )
      return { spending: Spending.STALE_NONCE };
    generation.spent.add(proof);
    return { spending: Spending.FIRST_USE };
  }

  /** Asks every replica about a nonce the first time, and after that the one that knew it. */
  async #spendElsewhere(request: Spend): Promise<Spending> {
    const known = this.#issuers.get(request.nonce);
    const replicas = known ? [known] : await this.context.peers.each(ProofService);
    return Promise.any(
      replicas.map(async (replica) => {
        const { spending } = await replica.spendProof(request, { timeoutMs: PEER_TIMEOUT_MS });
        if (spending === Spending.STALE_NONCE) throw new Error('This replica does not know the nonce.');
        this.#issuers.set(request.nonce, replica);
        return spending;
      }),
    );
  }
}
