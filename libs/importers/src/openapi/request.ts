import type { Json, JsonObject } from '#json';
import { scalarText } from '#media';
import { objectOf } from '../definitions.ts';
import { argumentName, UniqueNames } from '../names.ts';
import type { InputSchemas } from './schemas.ts';

/** A capability's input and call, as they grow. */
export class Request {
  readonly names = new UniqueNames();
  readonly properties: JsonObject = {};
  readonly required: string[] = [];
  readonly call: JsonObject;

  constructor(
    readonly method: string,
    path: string,
    readonly schemas: InputSchemas,
  ) {
    this.call = { method, path };
  }

  /** Adds an argument, and gives the name that it got. */
  argument(wanted: string, schema: Json, isRequired: boolean): string {
    const name = this.names.claim(argumentName(wanted));
    this.properties[name] = schema;
    if (isRequired) this.required.push(name);
    return name;
  }

  /** Sets one member of a part of the call. */
  set(part: string, name: string, value: Json): void {
    this.call[part] = { ...objectOf(this.call[part]), [name]: value };
  }

  /** Notes how a value is written, where that is not how the adapter writes it anyway. */
  style(name: string, declared: JsonObject, usual: 'form' | 'simple', schema: Json | undefined): void {
    const { type, properties } = this.schemas.flattener.flatten(schema);
    const style = scalarText(declared.style ?? usual);
    const explode = typeof declared.explode === 'boolean' ? declared.explode : style === 'form';
    const isScalar = ['string', 'number', 'integer', 'boolean'].includes(scalarText(type ?? ''));
    const isUsual =
      style === usual && explode === (usual === 'form') && (usual === 'simple' || (type === 'array' && !properties));
    if (!isUsual && (!isScalar || /label|matrix|json/.test(style))) this.set('styles', name, { style, explode });
  }
}
