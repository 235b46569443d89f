import { setTimeout as sleep } from 'node:timers/promises';

/** What the suite expects a server to offer. The package describes it, and ships no such server. */
export interface Turn {
  args: any;
  responses: Record<string, any>;
  state: string | undefined;
  capabilities: any;
  notify: (method: string, params: object) => void;
}

export interface Item {
  run(turn: Turn): object | Promise<object>;
  input?: object;
  asks?: boolean;
}

const PNG = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==';
const WAV = 'UklGRiYAAABXQVZFZm10IBAAAAABAAEAQB8AAAB9AAACABAAZGF0YQIAAAA=';

const text = (words: string) => ({ type: 'text', text: words });
const image = { type: 'image', data: PNG, mimeType: 'image/png' };
const embedded = (uri: string) => ({ type: 'resource', resource: { uri, mimeType: 'text/plain', text: 'Embedded.' } });
const says = (words: string) => ({ content: [text(words)] });
const gives = (...content: object[]): Item => ({ run: () => ({ content }) });
const strings = (...names: string[]) => ({
  type: 'object',
  properties: Object.fromEntries(names.map((name) => [name, { type: 'string' }])),
  required: names,
});
const messages = (...blocks: object[]) => ({ messages: blocks.map((content) => ({ role: 'user', content })) });

const form = (properties: object) => ({
  method: 'elicitation/create',
  params: { message: 'Please fill this in.', requestedSchema: { type: 'object', properties } },
});
const name = form({ name: { type: 'string' } });
const sample = { method: 'sampling/createMessage', params: { ...messages(text('Say something.')), maxTokens: 100 } };
const roots = { method: 'roots/list', params: {} };
const needs = (inputRequests: object, requestState?: string) => ({
  resultType: 'input_required',
  inputRequests,
  requestState,
});

/** Asks until it has every answer, and then repeats them. */
const asking = (requests: object, input?: object, thinkMs = 0): Item => ({
  asks: true,
  input,
  async run({ responses, state }) {
    if (state === 'asked' && Object.keys(requests).every((key) => responses[key])) {
      return says(`state-ok: ${JSON.stringify(responses)}`);
    }
    await sleep(thinkMs);
    return needs(requests, 'asked');
  },
});

const logging: Item = {
  run({ notify }) {
    for (const data of ['Started', 'Working', 'Done']) notify('notifications/message', { level: 'info', data });
    return says('Logged.');
  },
};

const titled = ['value1', 'value2'].map((value) => ({ const: value, title: value.toUpperCase() }));
const options = ['option1', 'option2'];
/** Longer than the gateway waits before it makes a call a task. */
const SLOW_MS = 1500;

export const TOOLS: Record<string, Item> = {
  test_simple_text: gives(text('This is a simple text response for testing.')),
  test_image_content: gives(image),
  test_audio_content: gives({ type: 'audio', data: WAV, mimeType: 'audio/wav' }),
  test_embedded_resource: gives(embedded('test://embedded-resource')),
  test_multiple_content_types: gives(text('Several:'), image, embedded('test://mixed-content-resource')),
  test_error_handling: {
    run: () => ({ ...says('This tool intentionally returns an error for testing'), isError: true }),
  },
  test_tool_with_logging: logging,
  test_logging_tool: logging,
  test_tool_with_progress: {
    async run({ notify }) {
      for (const progress of [0, 50, 100]) await sleep(50, notify('notifications/progress', { progress, total: 100 }));
      return says('Finished.');
    },
  },
  test_header_mirroring: {
    input: { type: 'object', properties: { region: { type: 'string', 'x-mcp-header': 'Region' } } },
    run: ({ args }) => says(String(args.region)),
  },
  test_sampling: asking({ sample }, strings('prompt')),
  test_missing_capability: asking({ sample }),
  test_elicitation: asking(
    { user: form({ username: { type: 'string' }, email: { type: 'string' } }) },
    strings('message'),
  ),
  test_streaming_elicitation: asking({ name }),
  test_elicitation_sep1034_defaults: asking({
    defaults: form({
      name: { type: 'string', default: 'John Doe' },
      age: { type: 'integer', default: 30 },
      score: { type: 'number', default: 95.5 },
      status: { type: 'string', enum: ['active', 'inactive', 'pending'], default: 'active' },
      verified: { type: 'boolean', default: true },
    }),
  }),
  test_elicitation_sep1330_enums: asking({
    enums: form({
      untitledSingle: { type: 'string', enum: options },
      titledSingle: { type: 'string', oneOf: titled },
      legacyEnum: { type: 'string', enum: ['opt1', 'opt2'], enumNames: ['One', 'Two'] },
      untitledMulti: { type: 'array', items: { type: 'string', enum: options } },
      titledMulti: { type: 'array', items: { anyOf: titled } },
    }),
  }),
  test_input_required_result_elicitation: asking({ user_name: name }),
  test_input_required_result_sampling: asking({ capital_question: sample }),
  test_input_required_result_list_roots: asking({ client_roots: roots }),
  test_input_required_result_request_state: asking({ confirm: form({ ok: { type: 'boolean' } }) }),
  test_input_required_result_tampered_state: asking({ confirm: form({ ok: { type: 'boolean' } }) }),
  test_input_required_result_multiple_inputs: asking({ user_name: name, greeting: sample, client_roots: roots }),
  test_input_required_result_multi_round: {
    asks: true,
    run: ({ state }) =>
      state === '2'
        ? says('Both answered.')
        : state === '1'
          ? needs({ step2: name }, '2')
          : needs({ step1: name }, '1'),
  },
  test_input_required_result_capabilities: {
    asks: true,
    run: ({ capabilities }) =>
      needs({ ...(capabilities.sampling && { sample }), ...(capabilities.elicitation && { name }) }),
  },

  json_schema_2020_12_tool: {
    input: {
      $schema: 'https://json-schema.org/draft/2020-12/schema',
      type: 'object',
      $defs: { address: { $anchor: 'addressDef', ...strings('street', 'city') } },
      properties: {
        ...strings('name', 'phone', 'email').properties,
        address: { $ref: '#/$defs/address' },
        contactMethod: { type: 'string', enum: ['phone', 'email'] },
      },
      allOf: [{ anyOf: [{ required: ['phone'] }, { required: ['email'] }] }],
      if: { properties: { contactMethod: { const: 'phone' } }, required: ['contactMethod'] },
      then: { required: ['phone'] },
      else: { required: ['email'] },
      additionalProperties: false,
    },
    run: () => says('Noted.'),
  },

  greet: { input: strings('name'), run: ({ args }) => says(`Hello, ${args.name}!`) },
  slow_compute: {
    input: { type: 'object', properties: { seconds: { type: 'number' }, label: { type: 'string' } } },
    run: ({ args }) => sleep(args.seconds ? SLOW_MS + args.seconds * 100 : 0, says('Computed.'), { ref: false }),
  },
  failing_job: { run: () => sleep(SLOW_MS, { ...says('It failed.'), isError: true }) },
  confirm_delete: asking(
    { confirm: form({ confirm: { type: 'boolean' } }) },
    { type: 'object', additionalProperties: true },
    SLOW_MS,
  ),
  multi_input: asking({ name, confirm: form({ confirm: { type: 'boolean' } }) }, undefined, SLOW_MS),
};

export const PROMPTS: Record<string, Item> = {
  test_simple_prompt: { run: () => messages(text('This is a simple prompt for testing.')) },
  test_prompt_with_arguments: {
    input: strings('arg1', 'arg2'),
    run: ({ args }) => messages(text(`Prompt with arguments: arg1='${args.arg1}', arg2='${args.arg2}'`)),
  },
  test_prompt_with_embedded_resource: {
    input: strings('resourceUri'),
    run: ({ args }) => messages(embedded(args.resourceUri), text('Please process the embedded resource above.')),
  },
  test_prompt_with_image: { run: () => messages(image, text('Please analyze the image above.')) },
  test_input_required_result_prompt: {
    asks: true,
    run: ({ responses }) =>
      responses.user_context
        ? messages(text('Thank you.'))
        : needs({ user_context: form({ context: { type: 'string' } }) }),
  },
};

export const RESOURCES: Record<string, (uri: string) => object> = {
  'test://static-text': () => ({ mimeType: 'text/plain', text: 'This is the content of the static text resource.' }),
  'test://static-binary': () => ({ mimeType: 'image/png', blob: PNG }),
  'test://watched-resource': () => ({ mimeType: 'text/plain', text: 'Watched.' }),
  'test://template/{id}/data': (uri) => ({
    mimeType: 'application/json',
    text: JSON.stringify({ id: uri.split('/')[3] }),
  }),
};
