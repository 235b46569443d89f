import { Group } from '@mantine/core';
import { type JsonObject, parseJson } from '#json/exact';
import type { AccessPath } from '#proto/pdp/v1/access';
import type { Filter } from '../parts/filters.tsx';
import { Risk, Status } from '../parts/status.tsx';
import type { Columns } from '../parts/table.tsx';
import { Lines, Noted, To } from '../parts/text.tsx';

export const AS_OF: Filter = { label: 'At a past time', type: 'datetime-local' };

export const PATH_COLUMNS: Columns<AccessPath> = {
  Capability: (path) => (
    <Noted note={wayOf(path)}>
      <To page="catalog" id={path.capability} />
    </Noted>
  ),
  Risk: ({ risk, suspended }) => (
    <Group gap={4}>
      <Risk>{risk}</Risk>
      <Status>{suspended}</Status>
    </Group>
  ),
  For: ({ groups, requiresUser }) =>
    groups.length > 0 ? `Users in ${groups.join(', ')}` : requiresUser ? 'Any user' : 'Anyone',
  'Held back by': (path) => <Lines>{restraintsOf(path)}</Lines>,
  'At worst': ({ worstCase }) => worstCase,
};

function wayOf({ entitlement, factOf, through, runsAs }: AccessPath): string {
  const way = factOf ? `read as a fact of ${factOf}` : `through ${entitlement}`;
  return runsAs ? `${way}, as ${runsAs}, by calling ${through}` : way;
}

function restraintsOf({ rules, budgets, rate, scopes, limitsJson }: AccessPath): string[] {
  const expressions = JSON.stringify([rules, budgets]);
  const limits = Object.entries(parseJson(limitsJson || '{}') as JsonObject).filter(([name]) =>
    expressions.includes(name),
  );
  const restraints = [
    ...rules.map(({ effect, when, by }) =>
      effect === 'deny' ? `Denied if ${when}` : `Approval${by.length > 0 ? ` by ${by.join(' or ')}` : ''} if ${when}`,
    ),
    ...budgets.map(({ name, max, per, window }) => `Budget ${name}: ${max} for each ${per} in ${window}`),
    rate && `Rate ${rate}`,
    scopes.length > 0 && `Scopes ${scopes.join(', ')}`,
    ...limits.map(
      ([name, value]) =>
        `limits.${name} is ${[value]
          .flat()
          .map((one) => JSON.stringify(one))
          .join(', ')}`,
    ),
  ].filter((line) => typeof line === 'string' && line !== '') as string[];
  return restraints.length > 0 ? restraints : ['Nothing'];
}
