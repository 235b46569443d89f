import { Catalog, parseDocuments } from '#documents';
import { runGates } from '#gates';
import { validateInput } from '#schemas';
import { startMockBackend, type ReceivedRequest } from '../../../../test/support/mock-backend.ts';
import { startFabric } from '../../../fabric/test/support/fabric.ts';
import { documentsFrom, toYaml, type Source } from '../../src/index.ts';

/** Imports all of a source, and reads the printed documents back as `check` does. */
export function importAll(source: Source, url = 'http://127.0.0.1:1') {
  const { documents: written, skipped } = documentsFrom(source, { name: 'api', domain: 'sales', url });
  const { documents, problems } = parseDocuments([{ path: 'api.yaml', text: toYaml(written) }]);
  expect([
    ...problems,
    ...runGates(new Catalog(documents)).findings.filter(({ severity }) => severity === 'error'),
  ]).toEqual([]);
  const imported = source.operations.filter(({ id }) => !skipped.some((each) => each.id === id));
  const capabilities = new Map<string, any>(imported.map(({ id }, at) => [id, documents[at + 1]]));
  return { documents, capabilities, skipped };
}

/** An imported source on a real fabric, with a local mock in place of every address that it names. */
export async function serveImport(source: Source) {
  const mock = await startMockBackend((_, response) => void response.end());
  const imported = importAll(source, `${mock.url}/`);
  const fabric = await startFabric({ documents: imported.documents });
  return {
    ...imported,
    mock,
    /** Calls an operation with arguments that fit its input. */
    async call(id: string, args: object): Promise<{ request: ReceivedRequest; data: any; text: string }> {
      const { name, input } = imported.capabilities.get(id);
      expect({ id, problem: validateInput(input, args as never) }).toEqual({ id });
      const { outcome, isError, message, data, text } = await fabric.call(name, args);
      expect({ id, outcome, isError, message }).toEqual({ id, outcome: 'allow', isError: false, message: '' });
      return { request: mock.requests.at(-1)!, data, text };
    },
    stop: () => Promise.all([fabric.stop(), mock.stop()]),
  };
}

export type Served = Awaited<ReturnType<typeof serveImport>>;
