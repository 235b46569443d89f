import { appendFileSync, closeSync, openSync, readdirSync, statSync } from 'node:fs';
import { readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Logger } from 'pino';
import { withCorrelation } from '#correlation';

export interface SpoolOptions {
  readonly dir: string;
  readonly maxBytes: number;
  /** Stores whole lines elsewhere. After a failure or a crash it is given the same ones again. */
  readonly ship: (lines: Buffer) => Promise<unknown>;
  readonly log: Logger;
}

interface Segment {
  readonly path: string;
  bytes: number;
}

const SHIP_INTERVAL_MS = 100;
const SEGMENT_BYTES = 4 * 2 ** 20;
const SEGMENT_NAME = /^\d{16}\.jsonl$/;

export class SpoolFullError extends Error {
  override readonly name = 'SpoolFullError';
}

/**
 * Records on local disk, on their way to the ledger: files of JSON lines, shipped in order and then deleted.
 * A record is with the operating system when `append` resolves, so it outlives this process however that ends.
 */
export class Spool {
  readonly #sealed: Segment[];
  readonly #timer: NodeJS.Timeout;
  #open: (Segment & { fd: number }) | undefined;
  #lastNumber: number;
  #bytes: number;
  #lines = '';
  #written: PromiseWithResolvers<void> | undefined;
  #shipping: Promise<void> | undefined;
  #shipFailed = false;
  #diskFailed = false;

  constructor(private readonly options: SpoolOptions) {
    const names = readdirSync(options.dir)
      .filter((name) => SEGMENT_NAME.test(name))
      .sort();
    this.#sealed = names.map((name) => join(options.dir, name)).map((path) => ({ path, bytes: statSync(path).size }));
    this.#lastNumber = Number.parseInt(names.at(-1) ?? '0', 10);
    this.#bytes = this.#sealed.reduce((sum, { bytes }) => sum + bytes, 0);
    this.#timer = withCorrelation(undefined, () => setInterval(() => void this.flush(), SHIP_INTERVAL_MS).unref());
  }

  /** Ask before starting work that needs a record. Work already begun may still append its own. */
  get full(): boolean {
    return this.#diskFailed || this.#bytes >= this.options.maxBytes;
  }

  /** How much waits for the ledger. */
  get bytes(): number {
    return this.#bytes;
  }

  /** Adds one record, as JSON with no line break. The records of one turn of the event loop share one write. */
  append(line: string): Promise<void> {
    this.#lines += `${line}\n`;
    if (!this.#written) {
      this.#written = Promise.withResolvers();
      setImmediate(() => this.#write());
    }
    return this.#written.promise;
  }

  /** Ships what has been written, if the ledger will take it. Never fails: what is left waits for the next time. */
  flush(): Promise<void> {
    return (this.#shipping ??= this.#shipAll().finally(() => (this.#shipping = undefined)));
  }

  async close(): Promise<void> {
    clearInterval(this.#timer);
    await this.#shipping;
    await this.flush();
    this.#seal();
  }

  #write(): void {
    const written = this.#written;
    const data = Buffer.from(this.#lines);
    this.#written = undefined;
    try {
      const segment = (this.#open ??= this.#newSegment());
      appendFileSync(segment.fd, data);
      segment.bytes += data.length;
      this.#bytes += data.length;
      this.#lines = '';
      this.#diskFailed = false;
      if (segment.bytes >= SEGMENT_BYTES) this.#seal();
      written?.resolve();
    } catch (error) {
      // The lines stay, to be written when the disk takes them. Half a line may be in the file, so nothing may follow it.
      if (!this.#diskFailed) this.options.log.error({ err: error }, 'the audit spool cannot be written');
      this.#diskFailed = true;
      this.#seal();
      written?.reject(new SpoolFullError('The audit spool cannot be written.'));
    }
  }

  #newSegment(): Segment & { fd: number } {
    const path = join(this.options.dir, `${String(++this.#lastNumber).padStart(16, '0')}.jsonl`);
    return { path, bytes: 0, fd: openSync(path, 'a', 0o600) };
  }

  #seal(): void {
    if (!this.#open) return;
    closeSync(this.#open.fd);
    this.#sealed.push(this.#open);
    this.#open = undefined;
  }

  async #shipAll(): Promise<void> {
    if (this.#diskFailed) this.#write();
    try {
      // The open file is sealed only when the others are gone, so that an outage does not make thousands of small ones.
      await this.#shipSealed();
      this.#seal();
      await this.#shipSealed();
      this.#shipFailed = false;
    } catch (error) {
      if (!this.#shipFailed)
        this.options.log.warn({ err: error }, 'records wait in the spool until the ledger takes them');
      this.#shipFailed = true;
    }
  }

  async #shipSealed(): Promise<void> {
    for (let segment = this.#sealed[0]; segment; segment = this.#sealed[0]) {
      const data = await readFile(segment.path);
      // A crash can leave half a line at the end. Its call was never answered.
      const whole = data.subarray(0, data.lastIndexOf('\n') + 1);
      if (whole.length > 0) await this.options.ship(whole);
      await rm(segment.path);
      this.#sealed.shift();
      this.#bytes -= segment.bytes;
    }
  }
}
