import { Catalog, didYouMean, formatPath, validateDocument, type Document } from '#documents';
import { runGates } from '#gates';
import type { JsonObject } from '#json';
import { capabilityNames, slugOf } from './names.ts';
import { ImportError, Unsupported, type Operation, type Source } from './source.ts';

export interface ImportOptions {
  name?: string | undefined;
  domain?: string | undefined;
  owner?: string | undefined;
  /** In place of every address that the source names. */
  url?: string | undefined;
  /** The ids of the operations to import. Default: all. */
  operation?: string[] | undefined;
}

export interface Imported {
  /** The Backend, then its capabilities. Together they pass the gates. */
  documents: JsonObject[];
  skipped: { id: string; reason: string }[];
}

/** Stands for a host that nobody has named. It never resolves (RFC 6761), so no call can go astray. */
export const NO_HOST = 'https://replace-me.invalid';

const MAX_BACKEND_NAME = 40;
const UNRESTRICTED = 'Imported with no policy. Write one before you grant this.';

export function documentsFrom(source: Source, options: ImportOptions): Imported {
  const backend = backendOf(source, options);
  const checkedBackend = checked(backend, (why) => new ImportError(`The Backend would not pass check: ${why}.`));
  const names = capabilityNames(
    backend.name,
    source.operations.map(({ id }) => id),
  );
  const chosen = choose(source.operations, options.operation);

  const imported: Imported = { documents: [backend], skipped: [] };
  for (const [at, operation] of source.operations.entries()) {
    if (!chosen.has(operation)) continue;
    try {
      if (!options.url && operation.url && operation.url !== source.backend.url) {
        throw new Unsupported(`it is served at ${operation.url}: import it by itself, with that --url`);
      }
      const capability = capabilityOf(operation, names[at]!, backend.name);
      checked(capability, (why) => new Unsupported(`it would not pass check: ${why}`), checkedBackend);
      imported.documents.push(capability);
    } catch (error) {
      if (!(error instanceof Unsupported)) throw error;
      imported.skipped.push({ id: operation.id, reason: error.message });
    }
  }
  return imported;
}

function backendOf({ title, backend }: Source, options: ImportOptions): JsonObject & { name: string } {
  const name = options.name ?? slugOf(title);
  if (!/^[A-Za-z]/.test(name) || name.length > MAX_BACKEND_NAME) {
    throw new ImportError(
      `--name begins each tool's name, so it must start with a letter and have at most ${MAX_BACKEND_NAME} characters.`,
    );
  }
  const domain = options.domain ?? name.toLowerCase().replace(/[^a-z0-9]+/g, '-');
  const { type, url: named, ...rest } = backend;
  const url = rest.process ? undefined : addressOf(named, options.url);
  return {
    kind: 'Backend',
    name,
    domain,
    owner: options.owner ?? `${domain} team`,
    type,
    ...(url && { url }),
    ...rest,
  };
}

/** A source that names only a path leaves the host to whoever imports it. */
function addressOf(named: string | undefined, given: string | undefined): string {
  if (!given) return named && URL.canParse(named) && !named.includes('{') ? named : addressOf(named, NO_HOST);
  return named?.startsWith('/') && /^\w+:\/\/[^/?]+$/.test(given) ? given + named.replace(/\/$/, '') : given;
}

function choose(operations: Operation[], ids: string[] | undefined): Set<Operation> {
  const byId = Map.groupBy(operations, ({ id }) => id);
  const named = (id: string) => {
    if (byId.has(id)) return byId.get(id)!;
    throw new ImportError(
      `There is no operation "${id}"${didYouMean(id, byId.keys()) || '.'} Without --operation, this command lists them.`,
    );
  };
  return new Set(ids ? ids.flatMap(named) : operations);
}

function capabilityOf(operation: Operation, name: string, backend: string): JsonObject {
  const { description, writes, risk = writes ? 'R2' : 'R1', ...rest } = operation.draft();
  const head = { kind: 'Capability', name, version: '1.0.0', backend, description, risk };
  return { ...head, ...(risk === 'R2' && { unrestricted: UNRESTRICTED }), ...rest } as JsonObject;
}

function checked(written: JsonObject, failure: (why: string) => Error, backend?: Document): Document {
  const { document, flaws } = validateDocument(written);
  if (flaws) throw failure(flaws[0]!.message);
  const { findings } = runGates(new Catalog(backend ? [backend, document] : [document]));
  const problem = findings.find(({ severity }) => severity === 'error');
  if (problem) throw failure(`${formatPath(problem.path)}: ${problem.message}`);
  return document;
}
