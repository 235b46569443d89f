import { randomUUID } from 'node:crypto';
import type { CallOf } from '#documents';
import { isJsonObject, type Json } from '#json';
import { formatOf, scalarText } from '#media';
import { XmlError, XmlWriter } from '#xml';
import { BackendFailure } from '../failure.ts';
import { formText, type Style } from './styles.ts';

export interface Body {
  contentType: string;
  content: string | Buffer;
}

const BASE64 = /^[\w+/\r\n-]*(?:={1,2}\s*)?$/;

/** Writes a body in the call's media type. */
export function compileBody(call: CallOf<'rest'>, styles: Map<string, Style>): (value: Json) => Body {
  const { contentType } = call;
  const format = formatOf(contentType);
  if (format === 'multipart') return multipart(contentType, new Map(Object.entries(call.files ?? {})), styles);
  const write = {
    json: (value: Json) => JSON.stringify(value),
    form: (value: Json) => formText(membersOf(value), styles),
    xml: xml(call.xml),
    text: scalarText,
    binary: (value: Json) => bytesOf(value, 'The body'),
  }[format];
  return (value) => ({ contentType, content: write(value) });
}

function xml(layout: CallOf<'rest'>['xml']): (value: Json) => string {
  const writer = new XmlWriter(layout?.types);
  return (value) => {
    const [only, ...others] = layout ? [] : membersOf(value);
    if (!layout && (!only || others.length > 0)) throw badBody('must have one member, its root element');
    try {
      const root = layout ? writer.field(layout.root, value) : writer.field({ name: only![0] }, only![1]);
      return `<?xml version="1.0" encoding="UTF-8"?>${root}`;
    } catch (error) {
      throw error instanceof XmlError ? badBody(`cannot be written: ${error.message.slice(0, -1)}`) : error;
    }
  };
}

/** Written here because FormData rewrites line breaks in values. No argument can guess the boundary. */
function multipart(type: string, files: Map<string, string>, styles: Map<string, Style>): (value: Json) => Body {
  const partOf = (name: string, item: Json): [head: string, content: string | Buffer] => {
    const quoted = `"${name.replace(/["\r\n\\]/g, encodeURIComponent)}"`;
    const head = `Content-Disposition: form-data; name=${quoted}`;
    const fileType = files.get(name);
    if (fileType) return [`${head}; filename=${quoted}\r\nContent-Type: ${fileType}`, bytesOf(item, `"${name}"`)];
    const isJson = styles.get(name)?.style === 'json' || isJsonObject(item) || Array.isArray(item);
    return isJson ? [`${head}\r\nContent-Type: application/json`, JSON.stringify(item)] : [head, scalarText(item)];
  };
  return (value) => {
    const boundary = randomUUID();
    const pieces = membersOf(value).flatMap(([name, member]) =>
      (Array.isArray(member) && styles.get(name)?.style !== 'json' ? member : [member])
        .filter((item) => item !== null)
        .map((item) => partOf(name, item))
        .flatMap(([head, content]) => [`--${boundary}\r\n${head}\r\n\r\n`, content, '\r\n']),
    );
    const content = Buffer.concat([...pieces, `--${boundary}--\r\n`].map((piece) => Buffer.from(piece)));
    return { contentType: `${type}; boundary=${boundary}`, content };
  };
}

function membersOf(value: Json): [string, Json][] {
  if (isJsonObject(value)) return Object.entries(value);
  throw badBody('must be an object');
}

function bytesOf(value: Json, what: string): Buffer {
  if (typeof value === 'string' && BASE64.test(value)) return Buffer.from(value, 'base64');
  throw new BackendFailure('bad_arguments', `${what} must be given in base64.`);
}

function badBody(why: string): BackendFailure {
  return new BackendFailure('bad_arguments', `The body ${why}.`);
}
