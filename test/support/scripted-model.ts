import { type MockBackend, startMockBackend } from './mock-backend.ts';

export type Utterance = { text: string } | { calls: [name: string, argumentsJson: string][] };

export interface ScriptedModel extends MockBackend {
  /** What it says to each request in turn. The last is repeated. */
  script: Utterance[];
}

const USAGE = { input: 100, output: 10 };
const halves = (text: string): string[] => [text.slice(0, text.length >> 1), text.slice(text.length >> 1)];

/** A local stand-in for a model, which streams in OpenAI's format at `/chat/completions` and Anthropic's at `/messages`. */
export async function startScriptedModel(): Promise<ScriptedModel> {
  const backend = await startMockBackend(({ url }, response) => {
    const utterance = (model.script.length > 1 ? model.script.shift() : model.script[0])!;
    const events = (url.endsWith('/messages') ? anthropic : openAi)(utterance, `call${backend.requests.length}`);
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    response.end(events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join(''));
  });
  const model: ScriptedModel = Object.assign(backend, { script: [] });
  return model;
}

function openAi(utterance: Utterance, id: string): object[] {
  const deltas =
    'text' in utterance
      ? halves(utterance.text).map((content) => ({ content }))
      : utterance.calls.map(([name, json], index) => ({
          tool_calls: [{ index, id: `${id}_${index}`, type: 'function', function: { name, arguments: json } }],
        }));
  return [
    ...deltas.map((delta) => ({ choices: [{ index: 0, delta }] })),
    {
      choices: [{ index: 0, delta: {}, finish_reason: 'text' in utterance ? 'stop' : 'tool_calls' }],
      usage: { prompt_tokens: USAGE.input, completion_tokens: USAGE.output },
    },
  ];
}

function anthropic(utterance: Utterance, id: string): object[] {
  const blocks: [object, object[]][] =
    'text' in utterance
      ? [[{ type: 'text', text: '' }, halves(utterance.text).map((text) => ({ type: 'text_delta', text }))]]
      : utterance.calls.map(([name, json], index) => [
          { type: 'tool_use', id: `${id}_${index}`, name, input: {} },
          halves(json).map((partial_json) => ({ type: 'input_json_delta', partial_json })),
        ]);
  const stop_reason = 'text' in utterance ? 'end_turn' : 'tool_use';
  return [
    { type: 'message_start', message: { id, role: 'assistant', usage: { input_tokens: USAGE.input } } },
    ...blocks.flatMap(([content_block, deltas], index) => [
      { type: 'content_block_start', index, content_block },
      ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
      { type: 'content_block_stop', index },
    ]),
    { type: 'message_delta', delta: { stop_reason }, usage: { output_tokens: USAGE.output } },
    { type: 'message_stop' },
  ];
}
