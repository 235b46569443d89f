import { type Capability, majorOf } from '#documents';
import type { Grant } from '#policy';
import { Code, RpcError } from '#rpc';
import { BUS_CALL, BUS_RESUME, BUS_SEARCH, type BusTool } from '../bus-tools/definitions.ts';
import { oncePer } from '../once.ts';
import { isTemplate } from '../resources/resource-index.ts';
import { entryOf } from './entries.ts';

export interface Entry {
  /** Entries are listed in the order of this. */
  readonly place: string;
  readonly json: string;
}

const LISTS = new Map<string, { member: string; holds: (capability: Capability) => boolean }>([
  ['tools/list', { member: 'tools', holds: ({ type }) => type === 'tool' }],
  ['prompts/list', { member: 'prompts', holds: ({ type }) => type === 'prompt' }],
  ['resources/list', { member: 'resources', holds: ({ uri }) => uri !== undefined && !isTemplate(uri) }],
  ['resources/templates/list', { member: 'resourceTemplates', holds: ({ uri = '' }) => isTemplate(uri) }],
]);

const listed = oncePer((capability: Capability): Entry => ({
  place: `${capability.name} ${String(majorOf(capability)).padStart(6, '0')}`,
  json: entryOf(capability),
}));

/** A tilde comes after every character of a name. */
const listedLast = oncePer((tool: BusTool): Entry => ({ place: `~ ${tool.name}`, json: JSON.stringify(tool) }));

/** The whole of one list, and the member of the MCP result that holds it. */
export function listingOf(grants: readonly Grant[], method: string): { member: string; entries: Entry[] } {
  const list = LISTS.get(method);
  if (!list) throw new RpcError(Code.INVALID_ARGUMENT, `The lists are ${[...LISTS.keys()].join(', ')}.`);
  const entries = grants
    .filter((grant) => list.holds(grant.capability) && !isSearchedFor(grant))
    .map(({ capability }) => listed(capability));
  if (method === 'tools/list') entries.push(...busToolsFor(grants).map(listedLast));
  return { member: list.member, entries };
}

/** The bus's own tools that a caller with this view can need, in order of name. */
export function busToolsFor(grants: readonly Grant[]): BusTool[] {
  const searches = grants.some(isSearchedFor);
  const waits = grants.some(({ capability, guard }) => capability.type === 'tool' && guard.approvals.length > 0);
  return [searches && BUS_CALL, waits && BUS_RESUME, searches && BUS_SEARCH].filter((tool) => tool !== false);
}

export function isSearchedFor({ capability, entitlement }: Grant): boolean {
  return entitlement.search && capability.type === 'tool';
}

/** A cursor names the last entry that was sent, so it is good on any replica, and after the list has changed. */
export function pageOf(
  entries: readonly Entry[],
  cursor: string,
  size: number,
): { page: Entry[]; nextCursor?: string } {
  const after = Buffer.from(cursor, 'base64url').toString();
  if (cursor && !/^\S{1,256} (\d{6}|bus_[a-z]+)$/.test(after)) {
    throw new RpcError(Code.INVALID_ARGUMENT, 'The cursor is not one that the bus gave. List again without it.');
  }
  const rest = entries.filter(({ place }) => place > after);
  const last = rest.length > size ? rest[size - 1] : undefined;
  return { page: rest.slice(0, size), nextCursor: last && Buffer.from(last.place).toString('base64url') };
}
