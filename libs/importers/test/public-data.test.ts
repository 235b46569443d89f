import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { upgrade } from '@scalar/openapi-upgrader';
import formats from 'ajv-formats';
import { OpenAPIBackend } from 'openapi-backend';
import { parse } from 'yaml';
import type { ReceivedRequest } from '../../../test/support/mock-backend.ts';
import { describeWithData } from '../../../test/support/requirements.ts';
import { readOpenApi, readWsdl } from '../src/index.ts';
import { serveImport } from './support/calls.ts';
import { sampleOf } from './support/sample.ts';
import { xmlSchemaErrors } from './support/xml-schema.ts';

const EXTENTS = ['least', 'most'] as const;
const JSON_TYPE = { 'content-type': 'application/json' };
/** Of a larger API, every few operations are called. */
const MOST_CALLED = Number(process.env.MCPBUS_TEST_OPERATIONS ?? 40);

describeWithData('openapi', 'public OpenAPI documents', (folder) => {
  test.each(readdirSync(folder))('%s imports whole, and its calls are valid by openapi-backend', async (name) => {
    const file = join(folder, name);
    const served = await serveImport(readOpenApi(file));
    try {
      expect(served.skipped).toEqual([]);
      const problemsOf = await openApiValidator(file);
      let refusals = 0;
      const step = Math.ceil(served.capabilities.size / MOST_CALLED);
      for (const [id, { input }] of [...served.capabilities].filter((_, at) => at % step === 0)) {
        for (const extent of EXTENTS) {
          const { request } = await served.call(id, await sampleOf(input, extent));
          expect({ id, extent, errors: problemsOf(id, request) }).toEqual({ id, extent, errors: null });
          if (request.body !== '' && problemsOf(id, { ...request, body: '7', headers: JSON_TYPE })) refusals++;
        }
      }
      expect(refusals).toBeGreaterThan(0);
    } finally {
      await served.stop();
    }
  });
});

describeWithData('wsdl', 'public WSDL documents', (folder) => {
  test.each(readdirSync(folder))('%s imports whole, and its calls are valid by libxml2', async (name) => {
    const file = join(folder, name);
    const served = await serveImport(readWsdl(file));
    try {
      expect(served.skipped).toEqual([]);
      for (const [id, { input }] of served.capabilities) {
        for (const extent of EXTENTS)
          expect((await served.call(id, await sampleOf(input, extent))).request.headers.soapaction).toBe(`"${id}"`);
      }
      const [wsdl, envelopes] = [readFileSync(file, 'utf8'), served.mock.requests.map(({ body }) => body)];
      expect(await xmlSchemaErrors(wsdl, envelopes)).toEqual([]);
      expect(await xmlSchemaErrors(wsdl, [envelopes[1]!.replace(/(Request [^>]*>)/, '$1<Stray/>')])).not.toEqual([]);
    } finally {
      await served.stop();
    }
  });
});

/** Holds requests against the original document. It knows only JSON bodies, so a form is shown to it as one. */
async function openApiValidator(file: string) {
  const original = parse(readFileSync(file, 'utf8'), { uniqueKeys: false });
  const definition: any = original.swagger ? upgrade(original, '3.0') : original;
  const forms = new Map<string, any>();
  const api = new OpenAPIBackend({
    definition,
    quick: true,
    coerceTypes: true,
    ajvOpts: { strict: false, logger: false },
    customizeAjv: (ajv: any) => formats.default(ajv),
  });
  await api.init();
  for (const { operationId, parameters, requestBody } of api.getOperations() as any[]) {
    // It would make a list of a string, on which `explode` has no effect.
    for (const parameter of parameters) if (parameter.schema?.type === 'string') delete parameter.explode;
    const form = requestBody?.content['application/x-www-form-urlencoded'];
    if (!form || requestBody.content['application/json']) continue;
    requestBody.content = { 'application/json': form };
    forms.set(operationId, form.schema);
  }

  return (id: string, { method, url, headers, body }: ReceivedRequest) => {
    const [path, query = ''] = url.split('?') as [string, string?];
    const request: any = { method, path, query, headers };
    // Two templates may match one path, so the validator is told which is meant.
    const operation = api.getOperation(id)!;
    expect(`${method} ${path}`).toMatch(
      new RegExp(`^${operation.method} ${operation.path.replace(/\{.*?\}/g, '[^/]+')}$`, 'i'),
    );
    const type = headers['content-type'] ?? '';
    if (type.includes('json')) request.body = JSON.parse(body);
    else if (type.includes('form')) request.body = formAsJson(new URLSearchParams(body), forms.get(id));
    else if (body) request.body = body;
    return api.validateRequest(request, operation).errors ?? null;
  };
}

function formAsJson(form: URLSearchParams, { properties }: any): object {
  const typed = (text: string, { type = 'string' }: any) => (type === 'string' ? text : JSON.parse(text));
  const valueOf = (name: string, schema: any) =>
    schema.type === 'array'
      ? form.getAll(name).map((text) => typed(text, schema.items))
      : typed(form.get(name)!, schema);
  return Object.fromEntries([...form.keys()].map((name) => [name, valueOf(name, properties[name])]));
}
