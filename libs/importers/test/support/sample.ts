import * as fc from 'fast-check';

const TEXTS: Record<string, string> = {
  date: '2026-09-30',
  time: '12:00:00Z',
  'date-time': '2026-09-30T12:00:00Z',
  duration: 'P1D',
  email: 'a@example.com',
  uri: 'urn:example:a',
  uuid: '3f2b8c1e-5d4a-4b6f-9c7d-1a2b3c4d5e6f',
  byte: 'YWJj',
};
const MAX_DEPTH = 6;

/** Arguments for an input: only what it requires, or all that it offers. Members come in reverse, so that order is tested. */
export function sampleOf(root: any, extent: 'least' | 'most'): Promise<any> {
  const sample = async (schema: any, depth: number): Promise<any> => {
    if (schema.$ref) return sample(root.$defs[schema.$ref.split('/').at(-1)], depth);
    if (schema.const !== undefined) return schema.const;
    if (schema.enum) return schema.enum[0];
    const branches = (schema.anyOf ?? schema.oneOf)?.filter(({ type }: any) => type !== 'null');
    if (branches && !schema.properties) return sample(branches.at(extent === 'most' ? -1 : 0), depth);
    const wantsAll = extent === 'most' && depth < MAX_DEPTH;
    switch ([schema.type].flat()[0]) {
      case 'object': {
        const value: any = {};
        const excluded = (name: string) =>
          Object.keys(value).some((key) => schema.dependentSchemas?.[key]?.properties?.[name] === false);
        const demanded = [
          ...(schema.required ?? []),
          ...(schema.allOf ?? []).flatMap(({ anyOf }: any) => anyOf[0].required),
        ];
        for (const [name, property] of Object.entries(schema.properties ?? {}).toReversed()) {
          if ((wantsAll || demanded.includes(name)) && !excluded(name)) value[name] = await sample(property, depth + 1);
        }
        return value;
      }
      case 'array': {
        const length = Math.max(schema.minItems ?? 1, wantsAll && depth < 3 && !schema.uniqueItems ? 2 : 1);
        return Array(Math.min(length, schema.maxItems ?? length)).fill(await sample(schema.items, depth + 1));
      }
      case 'integer':
      case 'number':
        return schema.minimum ?? 1;
      case 'boolean':
        return true;
      default:
        if (schema.pattern)
          return (await fc.sample(fc.stringMatching(new RegExp(schema.pattern)), { seed: 1, numRuns: 1 }))[0];
        return TEXTS[schema.format] ?? `a"<b>&c..d`.padEnd(schema.minLength ?? 0, 'x').slice(0, schema.maxLength);
    }
  };
  return sample(root, 0);
}
