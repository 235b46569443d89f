import type { Json, JsonObject } from '#json';
import { formatOf, scalarText } from '#media';
import { objectSchema } from '../definitions.ts';
import { Unsupported } from '../source.ts';
import { listOf } from './flatten.ts';

const COLLECTION_STYLES: Record<string, JsonObject> = {
  csv: { explode: false },
  ssv: { style: 'spaceDelimited', explode: false },
  pipes: { style: 'pipeDelimited', explode: false },
  multi: { explode: true },
};

/** The servers of a Swagger 2 document, as OpenAPI 3 lists them. */
export function swaggerServers({ host, basePath, schemes }: JsonObject): Json {
  const scheme = listOf(schemes).includes('http') && !listOf(schemes).includes('https') ? 'http' : 'https';
  return [{ url: (host ? `${scheme}://${scalarText(host)}` : '') + (basePath ? scalarText(basePath) : '') }];
}

/** A Swagger 2 operation, whose `parameters` hold no references, as OpenAPI 3 has it. */
export function upgradeOperation(operation: JsonObject, parameters: JsonObject[], root: JsonObject): JsonObject {
  const [consumes, produces] = ['consumes', 'produces'].map((key) =>
    listOf(operation[key] ?? root[key]).map(scalarText),
  );
  const contentOf = (types: string[], media: JsonObject) => Object.fromEntries(types.map((type) => [type, media]));
  const { body: [body] = [], formData = [] } = Object.groupBy(parameters, (parameter) =>
    scalarText(parameter.in ?? ''),
  );

  let requestBody: JsonObject | undefined;
  if (body) {
    const content = contentOf(consumes!.length > 0 ? consumes! : ['application/json'], { schema: body.schema ?? {} });
    requestBody = { required: body.required ?? false, description: body.description ?? '', content };
  } else if (formData.length > 0) {
    const byName = (describe: (field: JsonObject) => Json) =>
      Object.fromEntries(formData.map((field) => [scalarText(field.name!), describe(field)]));
    const required = formData.filter((field) => field.required).map((field) => scalarText(field.name!));
    const formats = consumes!.map(formatOf);
    const isMultipart =
      formData.some(({ type }) => type === 'file') || (formats.includes('multipart') && !formats.includes('form'));
    const media = {
      schema: objectSchema(
        byName((field) => field),
        required,
      ),
      encoding: byName(styleOf),
    };
    const type = isMultipart ? 'multipart/form-data' : 'application/x-www-form-urlencoded';
    requestBody = { required: required.length > 0, content: { [type]: media } };
  }
  const others = parameters.filter((parameter) => parameter.in !== 'body' && parameter.in !== 'formData');
  return {
    ...operation,
    parameters: others.map((parameter) => ({
      ...parameter,
      ...styleOf(parameter),
      schema: parameter.schema ?? parameter,
    })),
    ...(requestBody && { requestBody }),
    responses: { 200: { content: contentOf(produces!, {}) } },
  };
}

function styleOf({ type, collectionFormat, name, in: place }: JsonObject): JsonObject {
  if (type !== 'array') return {};
  const format = scalarText(collectionFormat ?? 'csv');
  const style = format === 'csv' || place === 'query' || place === 'formData' ? COLLECTION_STYLES[format] : undefined;
  if (!style) throw new Unsupported(`its parameter ${scalarText(name!)} has the collection format ${format}`);
  return style;
}
