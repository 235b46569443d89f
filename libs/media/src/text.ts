import { legacyHookDecode } from '@exodus/bytes/encoding.js';
import { Decimal } from 'decimal.js';
import { isExactNumber, type Json } from '#json';

const DECLARED_ENCODING = /^<\?xml[^>]*?encoding\s*=\s*["']([\w-]+)/;

/** Bytes as text: by their byte order mark, else `charset`, else their XML declaration, else as UTF-8. */
export function decodeText(bytes: Buffer, charset?: string): string {
  const declared = DECLARED_ENCODING.exec(bytes.toString('latin1', 0, 100))?.[1];
  // A declaration that could be read a byte at a time is not in UTF-16, whatever it says.
  return legacyHookDecode(bytes, charset ?? (/^utf-?16/i.test(declared ?? '') ? undefined : declared) ?? 'utf-8');
}

/** A value as it is written outside JSON: with every digit, and no exponent that its author did not write. */
export function scalarText(value: Json): string {
  if (typeof value === 'string') return value;
  if (isExactNumber(value)) return value.rawJSON;
  const text = JSON.stringify(value);
  return typeof value === 'number' && text.includes('e') ? new Decimal(value).toFixed() : text;
}
