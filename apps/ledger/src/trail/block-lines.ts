import { constants, zstdCompressSync, zstdDecompressSync } from 'node:zlib';

const FASTEST = { params: { [constants.ZSTD_c_compressionLevel]: 1 } };

export function packLines(lines: readonly string[]): { bytes: number; lines: Buffer } {
  const text = Buffer.from(lines.join('\n'));
  return { bytes: text.length, lines: zstdCompressSync(text, FASTEST) };
}

export function unpackLines(block: { lines: Uint8Array }): string[] {
  return zstdDecompressSync(block.lines, { chunkSize: 2 ** 18 })
    .toString()
    .split('\n');
}

/** Cuts a list into runs of at most `maxCount` items and, unless one item is larger, `maxBytes`. */
export function* runsOf<T>(
  items: Iterable<T>,
  sizeOf: (item: T) => number,
  maxBytes: number,
  maxCount: number,
): Generator<T[]> {
  let run: T[] = [];
  let bytes = 0;
  for (const item of items) {
    if (run.length === maxCount || (run.length > 0 && bytes + sizeOf(item) > maxBytes)) {
      yield run;
      [run, bytes] = [[], 0];
    }
    run.push(item);
    bytes += sizeOf(item);
  }
  if (run.length > 0) yield run;
}
