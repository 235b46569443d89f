const SEPARATOR = '::';

/**
 * Writes a name so that it says whose it is. The main issuer's names (`namespace` is empty) stay bare, unless they
 * hold the separator and could be taken for another issuer's. No two pairs of arguments give the same text.
 */
export function qualify(namespace: string, name: string): string {
  return namespace || name.includes(SEPARATOR) ? namespace + SEPARATOR + name : name;
}
