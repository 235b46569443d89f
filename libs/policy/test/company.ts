import { readFileSync } from 'node:fs';
import { parse } from 'yaml';
import { Catalog, validateDocument } from '#documents';

export function fixture(name: string): any {
  return parse(readFileSync(new URL(`fixtures/${name}.yaml`, import.meta.url), 'utf8'));
}

export function catalogOf(written: any[]): Catalog {
  return new Catalog(
    written.map((fields) => {
      const usual = { backend: fields.name.split('.')[0], risk: 'R1', description: 'Does it.' };
      const { document, flaws } = validateDocument(fields.kind === 'Capability' ? { ...usual, ...fields } : fields);
      if (flaws) throw new Error(flaws[0]!.message);
      return document;
    }),
  );
}
