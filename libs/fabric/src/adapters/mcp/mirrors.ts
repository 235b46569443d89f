import { isExactNumber, isJsonObject, type Json } from '#json';

const PLAIN = /^(?!=\?base64\?.*\?=$)(?:[!-~](?:[ -~]*[!-~])?)?$/;

/** Text as it is where a header can hold it, and otherwise in the protocol's Base64 form. */
export function headerValue(text: string): string {
  return PLAIN.test(text) ? text : `=?base64?${Buffer.from(text).toString('base64')}?=`;
}

/** The `Mcp-Param-*` headers that a tool's schema asks for with `x-mcp-header`. */
export function mirrorsOf(schema: Json | undefined, value: Json | undefined): Record<string, string> {
  const headers: Record<string, string> = {};
  if (!isJsonObject(schema) || !isJsonObject(schema.properties) || !isJsonObject(value)) return headers;
  for (const [key, item] of Object.entries(value)) {
    const property = schema.properties[key];
    const name = isJsonObject(property) ? property['x-mcp-header'] : undefined;
    if (
      typeof name === 'string' &&
      /^[\w!#$%&'*+.^`|~-]+$/.test(name) &&
      (typeof item !== 'object' || isExactNumber(item))
    ) {
      headers[`mcp-param-${name.toLowerCase()}`] = headerValue(typeof item === 'string' ? item : JSON.stringify(item));
    }
    if (isJsonObject(item)) Object.assign(headers, mirrorsOf(property, item));
  }
  return headers;
}
