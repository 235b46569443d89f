import { LRUCache } from 'lru-cache';
import { withCorrelation } from '#correlation';
import type { JsonObject } from '#json';
import type { Credential } from '../../credentials/credential.ts';
import type { Attempt } from '../adapter.ts';
import { BackendFailure, beforeSending } from '../failure.ts';
import { briefly } from '../own-attempt.ts';
import type { Handshake } from './handshake.ts';
import { type Hear, NotUnderstood, type Transport } from './messages.ts';
import { Session } from './session.ts';

/** One way in which a server may speak. */
export interface Dialect {
  connect(unheard: Hear): Transport;
  readonly handshake: Handshake;
}

/** How sessions with one server are made. */
export interface Server {
  /** In the order in which to try them. */
  readonly dialects: readonly Dialect[];
  /** How many sessions share the calls of one credential. */
  readonly shared: number;
  /** How many may be open for one call each. */
  readonly exclusive: number;
  /** How long to wait after a session could not be opened. */
  readonly restartAfterMs: number;
}

interface Slot {
  readonly opening: Promise<Session>;
  session?: Session;
}

const OPENING = { timeoutMs: 30_000, maxBytes: 2 ** 20 };
const MAX_SHARED = 10_000;

/** The sessions with one server. Calls share one only if they come with the same partition of credentials. */
export class Sessions {
  readonly #slots = new LRUCache<string, Slot>({
    max: MAX_SHARED,
    dispose: ({ session }, _key, reason) => void (reason === 'evict' && session?.load === 0 && session.close()),
  });
  readonly #open = new Set<Session>();
  #dialects: readonly Dialect[];
  #turn = 0;
  #exclusive = 0;
  #failure: { untilMs: number; error: BackendFailure } | undefined;
  #closed = false;

  constructor(private readonly server: Server) {
    this.#dialects = server.dialects;
  }

  shared({ credential, cancellation }: Attempt): Session | Promise<Session> {
    const key = `${this.#turn++ % this.server.shared} ${credential.partition}`;
    let slot = this.#slots.get(key);
    if (!slot || slot.session?.ended.cancelled) slot = this.#fill(key, credential);
    return slot.session ?? beforeSending(slot.opening, cancellation);
  }

  /**
   * Runs `work` in a session of its own. In the older era a server's question need not say which call it belongs to,
   * so only this keeps it from reaching another caller.
   */
  async exclusively<T>(capabilities: JsonObject, attempt: Attempt, work: (session: Session) => Promise<T>): Promise<T> {
    const { exclusive } = this.server;
    if (this.#exclusive >= exclusive) {
      throw new BackendFailure('not_sent', `The backend is at its limit of ${exclusive} calls that may ask questions.`);
    }
    this.#exclusive++;
    const opening = this.#start(attempt.credential, capabilities);
    try {
      return await work(await beforeSending(opening, attempt.cancellation));
    } finally {
      void opening
        .then((session) => session.close())
        .catch(() => {})
        .finally(() => this.#exclusive--);
    }
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all([...this.#open].map((session) => session.close()));
  }

  #fill(key: string, credential: Credential): Slot {
    const slot: Slot = { opening: this.#start(credential, {}) };
    this.#slots.set(key, slot);
    slot.opening.then(
      (session) => (slot.session = session),
      () => this.#slots.peek(key) === slot && this.#slots.delete(key),
    );
    return slot;
  }

  /** A session outlives the call that needed it, so it has neither that call's deadline nor its ids. */
  async #start(credential: Credential, capabilities: JsonObject): Promise<Session> {
    if (this.#closed) throw BackendFailure.lost(false);
    if (this.#failure && Date.now() < this.#failure.untilMs) throw this.#failure.error;
    try {
      return await withCorrelation(undefined, () =>
        briefly(credential, OPENING, (attempt) => this.#agree(capabilities, attempt)),
      );
    } catch (cause) {
      if (cause instanceof BackendFailure && cause.kind === 'unauthorized') throw cause;
      const error = BackendFailure.lost(false, cause instanceof BackendFailure ? (cause.cause ?? cause) : cause);
      this.#failure = { untilMs: Date.now() + this.server.restartAfterMs, error };
      throw error;
    }
  }

  /** The dialect that worked is tried first from then on. */
  async #agree(capabilities: JsonObject, attempt: Attempt): Promise<Session> {
    const refusals: string[] = [];
    for (const dialect of this.#dialects) {
      if (this.#closed) break;
      const session = new Session((unheard) => dialect.connect(unheard), attempt.credential);
      this.#open.add(session);
      session.ended.onCancel(() => this.#open.delete(session));
      try {
        await dialect.handshake(session, capabilities, attempt);
        this.#dialects = [dialect, ...this.#dialects.filter((other) => other !== dialect)];
        return session;
      } catch (error) {
        void session.close();
        if (!(error instanceof NotUnderstood)) throw error;
        refusals.push(error.detail);
      }
    }
    throw new Error(`It does not answer as an MCP server: ${refusals.join('; ')}.`);
  }
}
