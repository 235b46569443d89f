import { secretsIn, withoutSecrets } from '../../results/redaction.ts';
import type { Attempt } from '../adapter.ts';
import { BackendFailure } from '../failure.ts';
import type { Child } from './child.ts';
import { Lines } from './lines.ts';
import type { Hear, Outgoing, Reply, Transport } from './messages.ts';
import { readMessage } from './read-message.ts';
import { Switchboard } from './switchboard.ts';

/** What may wait for a server that has stopped reading. */
const MAX_UNREAD_BYTES = 32 * 2 ** 20;
const ID_FIRST = /^\{(?:"jsonrpc": ?"2\.0", ?)?"id": ?(\d+)/;
const ID_LAST = /"id": ?(\d+)(?:, ?"jsonrpc": ?"2\.0")?\}\s*$/;

/** A message a line, over a child's standard input and output. */
export class StdioTransport implements Transport {
  readonly hangsUp = false;
  readonly isNamed = false;
  readonly lost: Promise<void>;
  version: string | undefined;
  readonly #switchboard: Switchboard;

  constructor(
    private readonly child: Child,
    maxBytes: number,
    unheard: Hear,
  ) {
    const switchboard = (this.#switchboard = new Switchboard(unheard));
    const lines = new Lines(
      maxBytes,
      (line) => {
        // A line that is no message is a server's stray output.
        const leaked = secretsIn(line, child.secrets);
        const message = readMessage(leaked.length === 0 ? line : Buffer.from(withoutSecrets(line.toString(), leaked)));
        if (message) switchboard.route(message, line.length);
      },
      (head, tail) =>
        switchboard.fail(Number((ID_FIRST.exec(head) ?? ID_LAST.exec(tail))?.[1]), BackendFailure.tooLarge(maxBytes)),
    );
    child.process.stdout.on('data', (chunk: Buffer) => lines.feed(chunk));
    this.lost = child.ended.then((end) => switchboard.failAll(end));
  }

  async request({ id, text }: Outgoing, attempt: Attempt, hear: Hear): Promise<Reply> {
    if (attempt.cancellation.cancelled) throw BackendFailure.lost(false);
    this.#write(text);
    return this.#switchboard.expect(id, attempt, hear);
  }

  async tell(text: string): Promise<void> {
    this.#write(text);
  }

  async listen(_: Attempt, hear: Hear, ended: () => void): Promise<void> {
    this.#switchboard.hearOthers = hear;
    void this.lost.then(ended);
  }

  close(): Promise<void> {
    return this.child.stop();
  }

  #write(text: string): void {
    const { stdin } = this.child.process;
    if (!stdin.writable || stdin.writableLength > MAX_UNREAD_BYTES) throw BackendFailure.lost(false);
    if (!stdin.writableCorked) {
      // Calls of one turn go out in one write.
      stdin.cork();
      process.nextTick(() => stdin.uncork());
    }
    stdin.write(`${text}\n`);
  }
}
