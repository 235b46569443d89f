import type { Writable } from 'node:stream';
import type { MessageInitShape } from '@bufbuild/protobuf';
import type { ItemSchema } from '#proto/rpc/v1/rpc';

export type OutgoingItem = MessageInitShape<typeof ItemSchema>;

/** Past this size a frame saves nothing more, and holds up the items behind it. */
const FRAME_BYTES = 2 ** 20;

/** Gathers the items of one turn of the event loop into one frame, and holds them while the stream is congested. */
export class Outbox {
  queuedBytes = 0;
  #items: OutgoingItem[] = [];
  #flushDue = false;

  constructor(private readonly stream: Writable) {
    stream.on('drain', this.flush);
  }

  send(item: OutgoingItem): void {
    this.#items.push(item);
    this.queuedBytes += item.payload?.length ?? 0;
    if (this.#flushDue) return;
    this.#flushDue = true;
    setImmediate(this.flush);
  }

  readonly flush = (): void => {
    this.#flushDue = false;
    while (this.#items.length > 0 && this.stream.writable && !this.stream.writableNeedDrain) {
      this.stream.write({ items: this.#takeFrame() });
    }
  };

  #takeFrame(): OutgoingItem[] {
    let count = 0;
    let bytes = 0;
    while (count < this.#items.length && bytes < FRAME_BYTES) bytes += this.#items[count++]?.payload?.length ?? 0;
    this.queuedBytes -= bytes;
    return this.#items.splice(0, count);
  }
}
