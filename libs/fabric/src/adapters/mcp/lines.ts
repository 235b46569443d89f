const NEWLINE = 10;
const KEPT_ENDS = 64;

/** Cuts a stream into lines. Of a line past the limit it keeps only the two ends, where a response has its id. */
export class Lines {
  #parts: Buffer[] = [];
  #length = 0;
  #head = '';
  #tail = '';

  constructor(
    private readonly maxBytes: number,
    private readonly onLine: (line: Buffer) => void,
    private readonly onTooLong: (head: string, tail: string) => void,
  ) {}

  feed(chunk: Buffer): void {
    let start = 0;
    for (let end; (end = chunk.indexOf(NEWLINE, start)) !== -1; start = end + 1) {
      this.#add(chunk.subarray(start, end));
      this.#endLine();
    }
    if (start < chunk.length) this.#add(chunk.subarray(start));
  }

  #add(part: Buffer): void {
    this.#length += part.length;
    this.#parts.push(part);
    if (this.#length <= this.maxBytes) return;
    const text = Buffer.concat(this.#parts.splice(0)).toString('latin1');
    this.#head ||= text.slice(0, KEPT_ENDS);
    this.#tail = (this.#tail + text.slice(-KEPT_ENDS)).slice(-KEPT_ENDS);
  }

  #endLine(): void {
    const parts = this.#parts.splice(0);
    if (this.#length > this.maxBytes) this.onTooLong(this.#head, this.#tail);
    else this.onLine((parts.length === 1 && parts[0]) || Buffer.concat(parts));
    this.#length = 0;
    this.#head = this.#tail = '';
  }
}
