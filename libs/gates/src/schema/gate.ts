import { ANONYMOUS, authProblems, isPattern, nameOf, wireNameOf } from '#documents';
import type { Capability, Catalog, Client, Document } from '#documents';
import { credentialsOf } from '#policy';
import { error, note, type GateChecks, type Remark } from '../finding.ts';
import { noSuch } from '../references.ts';
import { remembered } from '../remembered.ts';
import { checkCapability } from './capability.ts';
import { checkText } from './text.ts';

const MAX_OF_A_KIND = 50_000;
const text = remembered(checkText);
const capability = remembered(checkCapability);

/** Documents are well formed, name what exists, and mean one thing to hosts, reviewers and models. */
export const schemaGate: GateChecks = ({ catalog }, describe) => {
  const addresses = new Map<string, Capability>();
  const credentials = new Map<string, Client>();
  const counts = new Map<string, number>();

  return function* (document) {
    yield* text(document);
    const twin = catalog.get(document.kind, nameOf(document))!;
    if (twin !== document) yield error(['name'], `is declared twice; the other is ${describe(twin)}`);
    const count = (counts.get(document.kind) ?? 0) + 1;
    counts.set(document.kind, count);
    if (count === MAX_OF_A_KIND + 1) yield error([], `is past the limit of ${MAX_OF_A_KIND} documents of one kind`);
    yield* checkReferences(catalog, document);

    if (document.kind === 'Backend') yield* authProblems(document).map((message) => error(['auth'], message));
    if (document.kind === 'Capability') {
      yield* capability(document, catalog.backendOf(document));
      const address = document.uri ?? wireNameOf(document);
      const rival = claim(addresses, `${document.type} ${address.replace(/\{\+?\w+\}/g, '{}')}`, document);
      const key = document.uri ? 'uri' : document.alias ? 'alias' : 'name';
      if (rival) yield error([key], `"${address}" is also how callers reach ${describe(rival)}`);
    }
    if (document.kind === 'Client') {
      if (document.name === ANONYMOUS) yield error(['name'], 'is kept for callers with no token');
      const rival = combinations(document)
        .map((key) => claim(credentials, key, document))
        .find(Boolean);
      if (rival) yield error([], `matches the same tokens as ${describe(rival)}`);
    }
  };
};

function* checkReferences(catalog: Catalog, document: Document): Generator<Remark> {
  if (document.kind === 'Capability' && !catalog.backendOf(document)) {
    yield noSuch(catalog, 'Backend', document.backend, ['backend']);
  }
  if (document.kind === 'Client') {
    for (const [index, { name }] of document.entitlements.entries()) {
      if (!catalog.get('Entitlement', name)) yield noSuch(catalog, 'Entitlement', name, ['entitlements', index]);
    }
  }
  if (document.kind === 'Entitlement' || document.kind === 'Policy') {
    for (const [index, reference] of document.capabilities.entries()) {
      const path = ['capabilities', index];
      if (!isPattern(reference) && !catalog.capability(reference)) yield noSuch(catalog, 'Capability', reference, path);
      if (isPattern(reference) && catalog.matching(reference).length === 0)
        yield note(path, `${reference} matches nothing`);
    }
  }
}

/** Gives a key to a document, and returns the one of another name that had it first. */
function claim<Holder extends Document>(
  holders: Map<string, Holder>,
  key: string,
  document: Holder,
): Holder | undefined {
  const holder = holders.get(key);
  if (!holder) holders.set(key, document);
  return holder?.name === document.name ? undefined : holder;
}

function combinations(client: Client): string[] {
  return credentialsOf(client).reduce(
    (keys, [credential, values]) => keys.flatMap((key) => values.map((value) => `${key}\n${credential} ${value}`)),
    [''],
  );
}
