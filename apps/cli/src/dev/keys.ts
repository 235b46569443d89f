import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** Whole or not at all, and for its owner's eyes only. */
export function writePrivately(folder: string, name: string, content: string): void {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  writeFileSync(join(folder, `.${name}`), content, { mode: 0o600 });
  renameSync(join(folder, `.${name}`), join(folder, name));
}

/** Makes the keys that are missing. Those that exist stay, since stored data is signed and encrypted with them. */
export function ensureKeys(folder: string, names: readonly string[] = []): void {
  for (const name of names) {
    if (!existsSync(join(folder, name))) writePrivately(folder, name, randomBytes(32).toString('base64url'));
  }
}
