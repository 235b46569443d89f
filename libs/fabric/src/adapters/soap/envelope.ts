import { randomUUID } from 'node:crypto';
import type { BackendOf, CallOf } from '#documents';
import { compileTemplate } from '#expressions';
import { isJsonObject, type Json, type JsonObject } from '#json';
import { escapeXml, XmlError, XmlWriter, type XmlField } from '#xml';
import { BackendFailure } from '../failure.ts';

export const ENVELOPES = {
  '1.1': 'http://schemas.xmlsoap.org/soap/envelope/',
  '1.2': 'http://www.w3.org/2003/05/soap-envelope',
};

export interface SoapRequest {
  /** HTTP headers. */
  headers: Record<string, string>;
  envelopeOf: (args: JsonObject, securityHeaders: string) => string;
}

/** The type of an operation's element where the document describes none. No schema can have this name. */
const PLAIN = ' ';

export function compileEnvelope(backend: BackendOf<'soap'>, call: CallOf<'soap'>, input: JsonObject): SoapRequest {
  const { namespace, version } = backend;
  const action = call.action ?? (namespace ? `${namespace.replace(/\/$/, '')}/` : '') + call.operation;
  const plain = { namespace: backend.qualified ? namespace : '', fields: [] };
  const writer = new XmlWriter({ ...call.xml?.types, [PLAIN]: plain });
  const request = call.xml?.request ?? { name: call.operation, type: PLAIN };
  const bodyOf = call.body === undefined ? undefined : compileTemplate(call.body);
  const headersOf = compileTemplate(call.headers ?? {});
  const headerFields = Object.keys(call.headers ?? {}).map(
    (name) => call.xml?.headers?.find((field) => field.name === name) ?? { name, type: PLAIN },
  );
  const write = (fields: XmlField[], members: Json) =>
    fields.map((field) => writer.field(field, (members as JsonObject)[field.name], '', namespace)).join('');

  const envelopeOf = (args: JsonObject, securityHeaders: string) => {
    try {
      const content = (bodyOf ? bodyOf({ args }) : call.xml ? args : inOrderOf(input, args)) ?? {};
      const body = Array.isArray(request) ? write(request, content) : writer.field(request, content, '', namespace);
      const routing = backend.addressing ? addressing(action, backend.url) : '';
      const headers = routing + securityHeaders + write(headerFields, headersOf({ args })!);
      const start = `<?xml version="1.0" encoding="UTF-8"?><soap:Envelope xmlns:soap="${ENVELOPES[version]}">`;
      return `${start}${headers && `<soap:Header>${headers}</soap:Header>`}<soap:Body>${body}</soap:Body></soap:Envelope>`;
    } catch (error) {
      if (error instanceof XmlError)
        throw new BackendFailure('bad_arguments', `An argument cannot be sent: ${error.message}`);
      throw error;
    }
  };
  return version === '1.1'
    ? { envelopeOf, headers: { 'content-type': 'text/xml; charset=utf-8', soapaction: `"${action}"` } }
    : {
        envelopeOf,
        headers: { 'content-type': `application/soap+xml; charset=utf-8${action && `; action="${action}"`}` },
      };
}

/** Order matters in XML, so it comes from the schema and not from the caller. */
function inOrderOf(schema: Json | undefined, value: Json): Json {
  if (!isJsonObject(schema)) return value;
  if (Array.isArray(value)) return value.map((item) => inOrderOf(schema.items, item));
  if (!isJsonObject(value) || !isJsonObject(schema.properties)) return value;
  const { properties } = schema;
  const keys = new Set([...Object.keys(properties).filter((key) => Object.hasOwn(value, key)), ...Object.keys(value)]);
  return Object.fromEntries([...keys].map((key) => [key, inOrderOf(properties[key], value[key]!)]));
}

function addressing(action: string, to: string): string {
  return Object.entries({ Action: action, To: to, MessageID: `urn:uuid:${randomUUID()}` })
    .map(([name, text]) => `<${name} xmlns="http://www.w3.org/2005/08/addressing">${escapeXml(text)}</${name}>`)
    .join('');
}
