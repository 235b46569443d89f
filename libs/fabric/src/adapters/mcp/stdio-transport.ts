import { isJsonObject } from '#json';
import { secretsIn, withoutSecrets } from '../../results/redaction.ts';
import type { Attempt } from '../adapter.ts';
import { BackendFailure } from '../failure.ts';
import type { Child } from './child.ts';
import { Lines } from './lines.ts';
import { type Hear, isReply, META, type Outgoing, readMessage, type Reply, type Transport } from './messages.ts';

interface Pending {
  readonly attempt: Attempt;
  readonly hear: Hear;
  resolve(reply: Reply): void;
  reject(failure: unknown): void;
}

/** What may wait for a server that has stopped reading. */
const MAX_UNREAD_BYTES = 32 * 2 ** 20;

/** A message a line, over a child's standard input and output. */
export class StdioTransport implements Transport {
  readonly hangsUp = false;
  readonly isNamed = false;
  readonly lost: Promise<void>;
  version: string | undefined;
  readonly #pending = new Map<unknown, Pending>();
  #hear: Hear | undefined;
  #end: Error | undefined;

  constructor(
    private readonly child: Child,
    maxBytes: number,
    /** Gets the server's requests while nobody listens, since each must be answered. */
    private readonly unheard: Hear,
  ) {
    const lines = new Lines(
      maxBytes,
      (line) => this.#receive(line),
      (head, tail) => {
        const id =
          /^\{(?:"jsonrpc": ?"2\.0", ?)?"id": ?(\d+)/.exec(head) ??
          /"id": ?(\d+)(?:, ?"jsonrpc": ?"2\.0")?\}\s*$/.exec(tail);
        this.#take(Number(id?.[1]))?.reject(BackendFailure.tooLarge(maxBytes));
      },
    );
    child.process.stdout.on('data', (chunk: Buffer) => lines.feed(chunk));
    this.lost = child.ended.then((end) => {
      this.#end = end;
      for (const id of this.#pending.keys()) this.#take(id)?.reject(BackendFailure.lost(true, end));
    });
  }

  request({ id, text }: Outgoing, attempt: Attempt, hear: Hear): Promise<Reply> {
    return new Promise((resolve, reject) => {
      if (attempt.cancellation.cancelled) throw BackendFailure.lost(false);
      this.#write(text);
      this.#pending.set(id, { attempt, hear, resolve, reject });
      attempt.cancellation.onCancel(() => this.#take(id)?.reject(BackendFailure.lost(true)));
    });
  }

  async tell(text: string): Promise<void> {
    this.#write(text);
  }

  async listen(_: Attempt, hear: Hear, ended: () => void): Promise<void> {
    this.#hear = hear;
    void this.lost.then(ended);
  }

  close(): Promise<void> {
    return this.child.stop();
  }

  #write(text: string): void {
    const { stdin } = this.child.process;
    if (this.#end || !stdin.writable || stdin.writableLength > MAX_UNREAD_BYTES)
      throw BackendFailure.lost(false, this.#end);
    // Calls of one turn go out in one write.
    if (!stdin.writableCorked) process.nextTick(() => stdin.uncork(), stdin.cork());
    stdin.write(`${text}\n`);
  }

  /** A line that is no message is a server's stray output. */
  #receive(line: string): void {
    const message = readMessage(withoutSecrets(line, secretsIn(line, this.child.secrets)));
    if (!message) return;
    if (!isReply(message)) {
      const { progressToken, _meta } = message.params ?? {};
      const about = progressToken ?? (isJsonObject(_meta) ? _meta[`${META}subscriptionId`] : undefined);
      return (this.#pending.get(about)?.hear ?? this.#hear ?? this.unheard)(message);
    }
    const pending = this.#take(message.id);
    try {
      pending?.attempt.count(line.length);
      pending?.resolve(message);
    } catch (failure) {
      pending?.reject(failure);
    }
  }

  #take(id: unknown): Pending | undefined {
    const pending = this.#pending.get(id);
    this.#pending.delete(id);
    return pending;
  }
}
