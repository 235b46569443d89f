import type { Json, JsonObject } from '#json';
import { objectOf } from '../definitions.ts';
import { UniqueNames } from '../names.ts';
import { Unsupported } from '../source.ts';
import { isReference } from './files.ts';
import type { Flattener } from './flatten.ts';

/** The layout of an XML body, from the `xml` objects of its schema. */
export function xmlLayoutOf(root: Json, flattener: Flattener): JsonObject {
  const types: JsonObject = {};
  const names = new UniqueNames();
  const keys = new Map<Json, string>();

  const typeOf = ({ properties }: JsonObject, name: string): string | undefined => {
    if (properties === undefined || keys.has(properties)) return keys.get(properties ?? null);
    const key = names.claim(`${name}Type`);
    keys.set(properties, key);
    types[key] = { fields: Object.entries(objectOf(properties)).map(([member, schema]) => fieldOf(member, schema)) };
    return key;
  };
  const fieldOf = (name: string, schema: Json): JsonObject => {
    const outer = flattener.flatten(schema);
    const item = outer.items === undefined ? outer : flattener.flatten(outer.items);
    const [outerXml, xml] = [objectOf(outer.xml), objectOf(item.xml)];
    const wrapper = item !== outer && outerXml.wrapped === true ? (outerXml.name ?? name) : undefined;
    const xmlName = xml.name ?? wrapper ?? name;
    const [namespace, type] = [xml.namespace ?? outerXml.namespace, typeOf(item, name)];
    return {
      name,
      ...(xmlName !== name && { xmlName }),
      ...(namespace !== undefined && { namespace }),
      ...(type !== undefined && { type }),
      ...(xml.attribute === true && { attribute: true }),
      ...(wrapper !== undefined && { wrapper }),
    };
  };

  const { xml, items } = flattener.flatten(root);
  const name = objectOf(xml).name ?? (isReference(root) ? root.$ref.split('/').at(-1) : undefined);
  if (typeof name !== 'string' || (items && objectOf(xml).wrapped !== true)) {
    throw new Unsupported('its XML body names no root element');
  }
  return { root: fieldOf(name, root), types };
}
