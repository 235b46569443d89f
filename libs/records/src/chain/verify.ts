import type { KeyObject } from 'node:crypto';
import { ERASED, GENESIS, linkOf, partsOf, sealOf, withMember } from './line.ts';
import { type BlockSignature, type Checkpoint, isSigned } from './signatures.ts';

/** The trail is not what the ledger wrote. The message names the place. */
export class BrokenChain extends Error {
  override readonly name = 'BrokenChain';

  constructor(
    readonly line: number,
    readonly seq: number,
    problem: string,
  ) {
    super(`line ${line}: ${problem}`);
  }
}

export interface Verified {
  readonly records: number;
  readonly erased: number;
  readonly checkpoint: Checkpoint;
}

interface Parsed {
  readonly seq: number;
  readonly seal: string;
  readonly hash: string;
  readonly signed?: BlockSignature;
  readonly checkpoint?: Checkpoint;
}

/** Checks an export a line at a time, in constant memory, trusting nothing but the keys. */
export class ChainVerifier {
  #line = 0;
  #seq = 0;
  #hash = GENESIS;
  #signedThrough = 0;
  #erased = 0;
  #erasedInBlock: { line: number; seq: number } | undefined;
  #closing: Checkpoint | undefined;

  constructor(
    private readonly keys: readonly KeyObject[],
    /** One that was kept elsewhere. It shows a trail that was put back to an earlier state. */
    private readonly kept?: Checkpoint,
  ) {
    if (kept && !this.#isGenuine(kept)) throw new Error('The checkpoint is not signed by this key.');
  }

  add(text: string): void {
    this.#line++;
    // Trimming also takes off the byte order mark and carriage returns that an editor may have added.
    const line = text.trim();
    if (line === '') return;
    const record = this.#parse(line);
    this.#checkPlace(record);
    this.#checkText(line, record);
    if (record.signed) this.#checkBlock(record.signed);
    if (record.checkpoint) this.#close(record.checkpoint);
    if (this.kept?.seq === this.#seq && this.kept.hash !== this.#hash) {
      this.#fail(`record ${this.#seq} differs from the checkpoint of ${this.kept.time}: the trail was rewritten.`);
    }
  }

  finish(): Verified {
    if (this.#seq === 0) this.#fail('there is no record.');
    if (!this.#closing) this.#fail(`the trail is cut short: record ${this.#seq} is the last, and has no checkpoint.`);
    if (this.kept && this.kept.seq > this.#seq) {
      this.#fail(
        `the trail ends at record ${this.#seq}, but had reached record ${this.kept.seq} by ${this.kept.time}.`,
      );
    }
    return { records: this.#seq, erased: this.#erased, checkpoint: this.#closing };
  }

  #parse(line: string): Parsed {
    this.#seq++;
    try {
      const record = JSON.parse(line) as Parsed;
      if (Number.isInteger(record.seq)) return record;
    } catch {
      this.#fail(`record ${this.#seq} should be here, but this is not a JSON object.`);
    }
    this.#fail(`record ${this.#seq} should be here, but this line has no place in the chain. Export with no filter.`);
  }

  #checkPlace({ seq }: Parsed): void {
    if (this.#closing) this.#fail(`record ${seq} comes after the closing checkpoint.`);
    if (seq !== this.#seq) {
      this.#fail(
        `record ${this.#seq} should be here, but this is record ${seq}: records were removed, added or moved.`,
      );
    }
  }

  #checkText(line: string, record: Parsed): void {
    const { covered, contents } = partsOf(withoutSignatures(line, record), record.hash);
    if (linkOf(this.#hash, covered) !== record.hash) this.#fail(`record ${this.#seq} was changed.`);
    this.#hash = record.hash;
    if (contents === ERASED) {
      this.#erased++;
      this.#erasedInBlock ??= { line: this.#line, seq: this.#seq };
    } else if (sealOf(contents) !== record.seal) {
      this.#fail(`the arguments or facts of record ${this.#seq} were changed.`);
    }
  }

  #checkBlock({ from, signature, erasure }: BlockSignature): void {
    const block = [this.#signedThrough + 1, this.#seq, this.#hash] as const;
    if (from !== block[0] || !isSigned(['block', ...block], signature, this.keys)) {
      this.#fail(
        `records ${block[0]} to ${block[1]} are not signed by this key: they were rewritten, or the key is wrong.`,
      );
    }
    if ((this.#erasedInBlock || erasure !== undefined) && !isSigned(['erasure', ...block], erasure, this.keys)) {
      const { line, seq } = this.#erasedInBlock ?? { line: this.#line, seq: this.#seq };
      throw new BrokenChain(line, seq, `the arguments of record ${seq} were removed, and not by retention.`);
    }
    this.#signedThrough = this.#seq;
    this.#erasedInBlock = undefined;
  }

  #close(checkpoint: Checkpoint): void {
    const fits = checkpoint.seq === this.#seq && checkpoint.hash === this.#hash && this.#signedThrough === this.#seq;
    if (!fits || !this.#isGenuine(checkpoint)) this.#fail(`the checkpoint on record ${this.#seq} is not the ledger's.`);
    this.#closing = checkpoint;
  }

  #isGenuine({ seq, hash, time, signature }: Checkpoint): boolean {
    return isSigned(['checkpoint', seq, hash, time], signature, this.keys);
  }

  #fail(problem: string): never {
    throw new BrokenChain(this.#line, this.#seq, problem);
  }
}

/** Takes off only what is spelt exactly as an export spells it. Anything else stays, and breaks the seal. */
function withoutSignatures(line: string, { signed, checkpoint }: Parsed): string {
  let tail = '}';
  if (signed) {
    const { from, signature, erasure } = signed;
    tail = withMember(tail, 'signed', { from, signature, erasure });
  }
  if (checkpoint) {
    const { seq, hash, time, signature } = checkpoint;
    tail = withMember(tail, 'checkpoint', { seq, hash, time, signature });
  }
  return line.endsWith(tail) ? `${line.slice(0, -tail.length)}}` : line;
}
