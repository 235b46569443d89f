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
