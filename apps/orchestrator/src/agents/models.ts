import { Injectable } from '@nestjs/common';
import type { JSONSchema7, LanguageModel, ModelMessage } from 'ai';
import { estimateTokenCount } from 'tokenx';
import type { JsonObject } from '#json';
import { ConfigError, ServiceContext } from '#service';
import { annotate, inSpan, SpanKind } from '#telemetry';
import { orchestratorSettings, type Settings } from '../settings.ts';

type Endpoint = Settings['models'][string];

export interface ModelRequest {
  readonly model: string;
  readonly instructions: string;
  readonly messages: ModelMessage[];
  readonly tools: readonly { wireName: string; description: string; input: JsonObject }[];
  readonly tokensLeft: number;
  readonly onText?: ((text: string) => void) | undefined;
  readonly signal?: AbortSignal | undefined;
}

export interface ModelCall {
  readonly id: string;
  readonly name: string;
  /** As the model wrote them, so that no digit is lost. */
  readonly argumentsJson: string;
}

export type Reply = { text: string; calls: ModelCall[]; tokens: number } | { failure: 'limit' | 'unavailable' };

/** One request to a model. It is given descriptions of tools, and nothing that it could run. */
@Injectable()
export class Models {
  constructor(private readonly context: ServiceContext) {}

  async ask(request: ModelRequest): Promise<Reply> {
    const { model, instructions, messages, tools, tokensLeft } = request;
    const estimate = estimateTokenCount(JSON.stringify([instructions, messages, tools.map(({ input }) => input)]));
    if (estimate >= tokensLeft) return { failure: 'limit' };
    try {
      const endpoint = this.context.config.get(orchestratorSettings).models[model];
      if (!endpoint) throw new ConfigError(`orchestrator.models has no "${model}".`);
      const attributes = {
        'gen_ai.operation.name': 'chat',
        'gen_ai.provider.name': endpoint.api,
        'gen_ai.request.model': endpoint.model,
      };
      const span = { name: `chat ${endpoint.model}`, kind: SpanKind.CLIENT, attributes };
      return await inSpan(
        () => span,
        () => this.#stream(endpoint, request, estimate),
      );
    } catch (error) {
      // An endpoint's error can quote the request or the key.
      const { name, statusCode } = error as Error & { statusCode?: number };
      const problem = error instanceof ConfigError ? error.message : name;
      this.context.log.warn({ model, problem, statusCode }, 'a model gave no answer');
      return { failure: 'unavailable' };
    }
  }

  async #stream(endpoint: Endpoint, request: ModelRequest, estimate: number): Promise<Reply> {
    const { jsonSchema, streamText } = await import('ai');
    const tools = request.tools.map(({ wireName, description, input }) => {
      return [
        wireName,
        { description, inputSchema: jsonSchema(JSON.parse(JSON.stringify(input)) as JSONSchema7) },
      ] as const;
    });
    const { stream } = streamText({
      model: await open(endpoint, this.context.keys.get(endpoint.key)),
      instructions: request.instructions,
      messages: request.messages,
      tools: Object.fromEntries(tools),
      maxOutputTokens: Math.min(endpoint.outputTokens, request.tokensLeft - estimate),
      timeout: endpoint.timeout,
      abortSignal: request.signal,
      onError: () => {},
    });
    const reply = { text: '', calls: [] as ModelCall[], tokens: 0 };
    const written = new Map<string, string>();
    for await (const part of stream) {
      if (part.type === 'error') throw part.error;
      if (part.type === 'abort') throw new DOMException('The request was stopped.', 'AbortError');
      if (part.type === 'text-delta') {
        reply.text += part.text;
        request.onText?.(part.text);
      }
      if (part.type === 'tool-input-delta') written.set(part.id, (written.get(part.id) ?? '') + part.delta);
      if (part.type === 'tool-call') {
        const argumentsJson = written.get(part.toolCallId) || JSON.stringify(part.input);
        reply.calls.push({ id: part.toolCallId, name: part.toolName, argumentsJson });
      }
      if (part.type !== 'finish') continue;
      const { inputTokens = estimate, outputTokens = estimateTokenCount(JSON.stringify(reply)) } = part.totalUsage;
      annotate({
        'gen_ai.usage.input_tokens': inputTokens,
        'gen_ai.usage.output_tokens': outputTokens,
        'gen_ai.response.finish_reasons': [part.finishReason],
      });
      // Half a letter is not delivered, and half a call is not made.
      if (part.finishReason === 'length') return { failure: 'limit' };
      reply.tokens = inputTokens + outputTokens;
    }
    return reply;
  }
}

async function open({ api, url: baseURL, model }: Endpoint, apiKey: string): Promise<LanguageModel> {
  if (api === 'anthropic') return (await import('@ai-sdk/anthropic')).createAnthropic({ baseURL, apiKey })(model);
  const { createOpenAICompatible } = await import('@ai-sdk/openai-compatible');
  return createOpenAICompatible({ name: api, baseURL, apiKey, includeUsage: true })(model);
}
