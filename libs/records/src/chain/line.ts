import { hash } from 'node:crypto';

// A record's line is one flat JSON object in three parts:
//
//   {"seq":7,…members…,"seal":"…"   ,"hash":"…"   ,"salt":"…","arguments":…,"facts":…}
//   what the hash covers                          the contents, which the seal covers
//
// The chain holds the seal and not the contents, so they can be erased and leave it whole.

/** What the first record follows. */
export const GENESIS = '';
export const ERASED = ',"erased":true';
/** The members that the chain adds to a record. */
export const CHAIN_MEMBERS = ['seq', 'seal', 'hash', 'salt', 'erased', 'signed', 'checkpoint'] as const;

/** A record that waits for its place in the chain. */
export interface Sealed {
  readonly members: string;
  readonly contents: string;
}

export function sealOf(contents: string): string {
  return hash('sha256', contents, 'base64url');
}

export function linkOf(previousHash: string, covered: string): string {
  return hash('sha256', previousHash + covered, 'base64url');
}

/** The salt is erased with the contents, so that nobody can find them by guessing. */
export function seal(members: object, erasable: { salt: string }): Sealed {
  const contents = `,${JSON.stringify(erasable).slice(1, -1)}`;
  return { members: `${JSON.stringify(members).slice(1, -1)},"seal":"${sealOf(contents)}"`, contents };
}

export function link({ members, contents }: Sealed, seq: number, previousHash: string): { line: string; hash: string } {
  const covered = `{"seq":${seq},${members}`;
  const own = linkOf(previousHash, covered);
  return { line: `${covered},"hash":"${own}"${contents}}`, hash: own };
}

/** Cuts a line at its own hash, which cannot occur in the text that it is the hash of. */
export function partsOf(line: string, ownHash: string): { covered: string; contents: string } {
  const marker = `,"hash":"${ownHash}"`;
  const at = line.indexOf(marker);
  return { covered: line.slice(0, at), contents: line.slice(at + marker.length, -1) };
}

export function erase(line: string): string {
  const { hash: own } = JSON.parse(line) as { hash: string };
  return `${partsOf(line, own).covered},"hash":"${own}"${ERASED}}`;
}

/** Adds a last member, as an export does with signatures. */
export function withMember(line: string, name: 'signed' | 'checkpoint', value: unknown): string {
  return `${line.slice(0, -1)},"${name}":${JSON.stringify(value)}}`;
}
