import { formatPath, type Capability, type Path } from '#documents';
import { canonicalJson, isJsonObject, type Json } from '#json';
import type { StandaloneFabric } from '../../../../libs/fabric/src/standalone.ts';
import { verdictOf, type Example, type Verdict } from './case.ts';

const shown = (value: Json | undefined) => (value === undefined ? 'missing' : JSON.stringify(value).slice(0, 300));

/** Makes an example's call, and holds the answer against what the example expects. */
export async function runContract(
  fabric: StandaloneFabric,
  capability: Capability,
  example: Example,
): Promise<Verdict> {
  const { outcome, isError, data } = await fabric.call(capability, example.args);
  if (outcome !== 'allow') return verdictOf(`the call ended ${outcome}: ${shown(data)}`);
  if (isError !== (example.expect === 'error')) {
    return verdictOf(
      `expected ${example.expect ?? 'success'}, got ${isError ? 'an error' : 'success'}: ${shown(data)}`,
    );
  }
  return verdictOf(example.result === undefined ? undefined : difference(example.result, data, ['result']));
}

/** An object may hold more than is expected of it, and a list may go on. An empty list means an empty one. */
function difference(expected: Json, actual: Json | undefined, path: Path): string | undefined {
  const first = (members: [string | number, Json][]) =>
    members
      .map(([key, member]) => difference(member, (actual as Record<string, Json>)[key], [...path, key]))
      .find(Boolean);
  if (isJsonObject(expected) && isJsonObject(actual)) return first(Object.entries(expected));
  if (Array.isArray(expected) && Array.isArray(actual) && expected.length > 0) return first([...expected.entries()]);
  if (actual !== undefined && canonicalJson(expected) === canonicalJson(actual)) return undefined;
  return `${formatPath(path)} is ${shown(actual)}, not ${shown(expected)}`;
}
