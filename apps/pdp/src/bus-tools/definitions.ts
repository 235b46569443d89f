import type { JsonObject } from '#json';

/** One of the bus's own tools, as a list shows it. No capability can have a name that begins with `bus_`. */
export interface BusTool {
  readonly name: string;
  readonly description: string;
  readonly inputSchema: JsonObject;
  readonly annotations: JsonObject;
}

export const BUS_RESUME: BusTool = {
  name: 'bus_resume',
  description:
    'Runs a call of yours that was waiting for approval, with exactly the arguments that were approved. ' +
    'Use it once a person has approved, with the approvalId that the call returned.',
  inputSchema: {
    type: 'object',
    properties: { approvalId: { type: 'string', minLength: 1, maxLength: 64 } },
    required: ['approvalId'],
  },
  annotations: { readOnlyHint: false, destructiveHint: true },
};

export const BUS_SEARCH: BusTool = {
  name: 'bus_search',
  description:
    'Finds the tools that you can use for a task, and gives the name, description and input schema of each. ' +
    'Search with a few keywords, then run a tool with bus_call.',
  inputSchema: {
    type: 'object',
    properties: {
      query: { type: 'string', maxLength: 500, description: 'Keywords, such as "open a return".' },
      limit: { type: 'integer', minimum: 1, maximum: 50, description: 'The most tools to give. Default: 10.' },
    },
    required: ['query'],
  },
  annotations: { readOnlyHint: true },
};

export const BUS_CALL: BusTool = {
  name: 'bus_call',
  description: 'Runs a tool that bus_search found.',
  inputSchema: {
    type: 'object',
    properties: {
      name: { type: 'string', description: 'The name of the tool.' },
      arguments: { type: 'object', additionalProperties: true, description: 'Arguments that fit its input schema.' },
    },
    required: ['name'],
  },
  annotations: { readOnlyHint: false, destructiveHint: true },
};
