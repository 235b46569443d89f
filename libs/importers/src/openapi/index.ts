import type { Json, JsonObject } from '#json';
import { scalarText } from '#media';
import { objectOf } from '../definitions.ts';
import { plainText, summaryOf } from '../prose.ts';
import { ImportError, Unsupported, type Operation, type Source } from '../source.ts';
import { ApiFiles } from './files.ts';
import { Flattener, listOf } from './flatten.ts';
import { draftOperation, type Api } from './operation.ts';
import { swaggerServers, upgradeOperation } from './swagger.ts';

const METHODS = ['get', 'put', 'post', 'delete', 'options', 'head', 'patch', 'trace', 'query'];

/** Reads Swagger 2.0, or OpenAPI 3. */
export function readOpenApi(file: string): Source {
  const files = new ApiFiles(file);
  const { root } = files;
  const isSwagger = /^2(\.|$)/.test(scalarText(root.swagger ?? ''));
  if (!isSwagger && !/^3(\.|$)/.test(scalarText(root.openapi ?? ''))) {
    throw new ImportError(`${file} is not an OpenAPI document: it has neither "openapi: 3.x" nor "swagger: 2.0".`);
  }
  const schemes = Object.values(objectOf(root.securityDefinitions ?? objectOf(root.components).securitySchemes)).map(
    objectOf,
  );
  const api: Api = { files, flattener: new Flattener(files), keys: schemes.filter(({ type }) => type === 'apiKey') };

  const operationsAt = (path: string, written: Json): Operation[] => {
    const item = files.follow(written);
    return METHODS.filter((method) => item[method]).map((method) => {
      const operation = files.follow(item[method]);
      const route = `${method.toUpperCase()} ${path}`;
      return {
        id: operation.operationId ? scalarText(operation.operationId) : route,
        summary: summaryOf(operation.summary ?? operation.description) || route,
        url: serverOf(operation.servers) ?? serverOf(item.servers),
        draft() {
          const parameters = [...listOf(item.parameters), ...listOf(operation.parameters)].map((each) =>
            files.follow(each),
          );
          // The operation's own come last, and replace those of the path.
          const distinct = [
            ...new Map(parameters.map((each) => [JSON.stringify([each.in, each.name]), each])).values(),
          ];
          const whole = isSwagger
            ? upgradeOperation(operation, distinct, root)
            : { ...operation, parameters: distinct };
          return draftOperation(api, method.toUpperCase(), path, whole);
        },
      };
    });
  };
  const paths = [root.paths, root['x-ms-paths']].flatMap((each) => Object.entries(files.follow(each)));
  const operations = paths
    .filter(([path]) => !path.startsWith('x-'))
    .flatMap(([path, item]) => orSkip(path, () => operationsAt(path, item)));

  const url = serverOf(isSwagger ? swaggerServers(root) : root.servers) ?? operations.find((each) => each.url)?.url;
  const title = plainText(objectOf(root.info).title, 100);
  return {
    title,
    backend: { type: 'rest', ...(url && { url }) },
    operations,
    notes: [...new Set(schemes.map(adviceOn))],
  };
}

/** The first server, with the defaults of its variables. */
function serverOf(servers: Json | undefined): string | undefined {
  const { url, variables } = objectOf(listOf(servers)[0]);
  if (typeof url !== 'string' || url === '') return undefined;
  const filled = url.replace(/\{([^{}]+)\}/g, (whole, name: string) =>
    scalarText(objectOf(objectOf(variables)[name]).default ?? whole),
  );
  return filled.replace(/^\/\//, 'https://').replace(/(?<=.)\/$/, '');
}

function adviceOn({ type, scheme, name, in: place }: JsonObject): string {
  const isBasic = type === 'basic' || scalarText(scheme ?? '').toLowerCase() === 'basic';
  if (type === 'apiKey' && place !== 'header')
    return `The API takes a key in a ${scalarText(place ?? '')}, which "auth" cannot send.`;
  const auth =
    type === 'apiKey'
      ? `{ type: api-key, header: ${scalarText(name ?? '')}, secret: NAME }`
      : isBasic
        ? '{ type: basic, username: USER, secret: NAME }'
        : '{ type: bearer, secret: NAME }, or one of the OAuth types';
  return `The API takes a credential. Give the Backend auth: ${auth}.`;
}

/** A path whose operations cannot even be listed is one operation, skipped for that reason. */
function orSkip(path: string, list: () => Operation[]): Operation[] {
  try {
    return list();
  } catch (error) {
    if (!(error instanceof Unsupported)) throw error;
    const draft = () => {
      throw error;
    };
    return [{ id: path, summary: '', draft }];
  }
}
