import { type Capability, isWrite, wireNameOf } from '#documents';
import { isJsonObject, type JsonObject } from '#json';
import { oncePer } from '../once.ts';
import { isTemplate } from '../resources/resource-index.ts';

/** A capability as a list shows it, in JSON. Every word comes from its reviewed document. */
export const entryOf = oncePer((capability: Capability): string => {
  const common = { name: wireNameOf(capability), title: capability.title, description: descriptionOf(capability) };
  return JSON.stringify({ ...common, ...PARTICULARS[capability.type](capability) });
});

const PARTICULARS: Record<Capability['type'], (capability: Capability) => object> = {
  tool: (capability) => ({
    inputSchema: capability.input,
    // The session-based revisions allow only an object here, and a client that meets another refuses the whole list.
    outputSchema: capability.output?.type === 'object' ? capability.output : undefined,
    annotations: annotationsOf(capability),
  }),
  resource: ({ uri = '', mimeType }) => ({ [isTemplate(uri) ? 'uriTemplate' : 'uri']: uri, mimeType }),
  prompt: ({ input }) => ({ arguments: argumentsOf(input) }),
};

/** Hosts skip their own confirmation on these hints. R2 says nothing of overwriting, so no write is called harmless. */
function annotationsOf(capability: Capability): object {
  if (!isWrite(capability)) return { readOnlyHint: true };
  return {
    readOnlyHint: false,
    destructiveHint: capability.risk === 'R2' ? undefined : true,
    idempotentHint: capability.idempotent,
  };
}

function descriptionOf({ description, deprecated }: Capability): string {
  return deprecated ? `${description} Deprecated: it is gone from ${deprecated.sunset}.` : description;
}

function argumentsOf({ properties, required }: JsonObject): object[] {
  return Object.entries(isJsonObject(properties) ? properties : {}).map(([name, property]) => ({
    name,
    description: isJsonObject(property) ? property.description : undefined,
    required: Array.isArray(required) && required.includes(name),
  }));
}
