import { createPrivateKey, createPublicKey, hash, type KeyObject, sign, verify } from 'node:crypto';

/** The name of the ledger's key from which its signing key is made. */
export const SIGNING_KEY = 'audit-signing';

/** What the ledger signs. Each statement begins with its kind, so that no signature serves for another. */
export type Statement =
  | readonly [kind: 'block' | 'erasure', firstSeq: number, lastSeq: number, hash: string]
  | readonly [kind: 'checkpoint', seq: number, hash: string, time: string];

/** On the last line of each block of an export. */
export interface BlockSignature {
  readonly from: number;
  /** Made when the block was written, so that rewriting the database needs the key too. */
  readonly signature: string;
  /** Made when retention erased the block's contents. */
  readonly erasure?: string | undefined;
}

/** At `time`, the chain ended with this record. */
export interface Checkpoint {
  readonly seq: number;
  readonly hash: string;
  readonly time: string;
  readonly signature: string;
}

/** What comes before the 32 bytes of an Ed25519 key in PKCS #8 (RFC 8410). */
const PKCS8_PREFIX = Buffer.from('302e020100300506032b657004220420', 'hex');

export class Signer {
  readonly publicKey: KeyObject;
  readonly #privateKey: KeyObject;

  constructor(secret: string) {
    const key = Buffer.concat([PKCS8_PREFIX, hash('sha256', secret, 'buffer')]);
    this.#privateKey = createPrivateKey({ key, format: 'der', type: 'pkcs8' });
    this.publicKey = createPublicKey(this.#privateKey);
  }

  sign(statement: Statement): string {
    return sign(null, bytesOf(statement), this.#privateKey).toString('base64url');
  }

  checkpoint(head: { seq: number; hash: string }): Checkpoint {
    const time = new Date().toISOString();
    return { seq: head.seq, hash: head.hash, time, signature: this.sign(['checkpoint', head.seq, head.hash, time]) };
  }
}

export function isSigned(statement: Statement, signature: unknown, keys: readonly KeyObject[]): boolean {
  const bytes = Buffer.from(String(signature), 'base64url');
  // The decoder skips what it does not know, so several texts spell the same bytes.
  return bytes.toString('base64url') === signature && keys.some((key) => verify(null, bytesOf(statement), key, bytes));
}

function bytesOf(statement: Statement): Buffer {
  return Buffer.from(JSON.stringify(['mcpbus audit', ...statement]));
}
