import { LRUCache } from 'lru-cache';
import MiniSearch from 'minisearch';
import { type Capability, wireNameOf } from '#documents';
import { digestOf } from '#json';
import type { Grant } from '#policy';
import { entryOf } from '../lists/entries.ts';
import { oncePer } from '../once.ts';

/** Each view has an index of its own, so that nothing outside it can sway even the order. Equal views share one. */
const indexes = new LRUCache<string, Promise<MiniSearch>>({ maxSize: 100_000 });

const toolsOf = oncePer((grants: readonly Grant[]) => {
  const tools = grants.map(({ capability }) => capability).filter(({ type }) => type === 'tool');
  return { tools, digest: digestOf(tools.map(entryOf).join()) };
});

/** The tools of a view that best fit a query, as an MCP result. */
export async function search(grants: readonly Grant[], query: string, limit: number): Promise<Buffer> {
  const { tools, digest } = toolsOf(grants);
  const index = indexes.get(digest) ?? indexOf(tools);
  indexes.set(digest, index, { size: tools.length + 1 });
  const words = query
    .split(/[^\p{L}\p{N}]+/u)
    .filter(Boolean)
    .slice(0, 16);
  const hits = (await index).search(words.join(' ') || MiniSearch.wildcard).slice(0, limit);
  const found = `{"tools":[${hits.map(({ id }) => entryOf(tools[id as number] as Capability)).join()}]}`;
  const text =
    hits.length > 0 ? found : 'No tool fits these words. Try others, or tell the user that you cannot do this.';
  return Buffer.from(`{"content":${JSON.stringify([{ type: 'text', text }])},"structuredContent":${found}}`);
}

/** Built a little at a time, so that other calls are decided meanwhile. */
async function indexOf(tools: Capability[]): Promise<MiniSearch> {
  const index = new MiniSearch({
    fields: ['name', 'title', 'description'],
    searchOptions: {
      boost: { name: 3, title: 2 },
      prefix: (word) => word.length > 2,
      fuzzy: (word) => word.length > 4 && 1,
    },
  });
  const documents = tools.map((tool, id) => ({
    id,
    name: wireNameOf(tool),
    title: tool.title,
    description: tool.description,
  }));
  await index.addAllAsync(documents, { chunkSize: 200 });
  return index;
}
