import { z } from 'zod';
import { wireNameOf, type Capability } from '#documents';
import { verdictOf, type Verdict } from './case.ts';

export interface Model {
  url: string;
  name: string;
  key: string | undefined;
}

const TIMEOUT_MS = 120_000;
const toolCall = z.object({ function: z.object({ name: z.string() }) });
const completion = z.object({
  choices: z.array(z.object({ message: z.object({ tool_calls: z.array(toolCall).nullish() }) })),
});

/** Gives a model the task and the tools, and sees which it calls first. Nothing is carried out. */
export async function runChoice(
  model: Model,
  task: string,
  expected: Capability,
  offered: Capability[],
): Promise<Verdict> {
  const tools = offered.map((capability) => ({
    type: 'function',
    function: { name: wireNameOf(capability), description: capability.description, parameters: capability.input },
  }));
  try {
    const response = await fetch(`${model.url.replace(/\/$/, '')}/chat/completions`, {
      method: 'POST',
      headers: { 'content-type': 'application/json', ...(model.key && { authorization: `Bearer ${model.key}` }) },
      body: JSON.stringify({ model: model.name, messages: [{ role: 'user', content: task }], tools }),
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    if (!response.ok)
      return verdictOf(`the model endpoint answered HTTP ${response.status}: ${(await response.text()).slice(0, 300)}`);
    const answer = completion.safeParse(await response.json());
    if (!answer.success) return verdictOf('the model endpoint did not answer with a chat completion');
    const chosen = answer.data.choices[0]?.message.tool_calls?.[0]?.function.name;
    return verdictOf(chosen === wireNameOf(expected) ? undefined : `the model chose ${chosen ?? 'no tool'}`);
  } catch (error) {
    const { message, cause } = error as Error;
    return verdictOf(`the model endpoint gave no answer: ${cause instanceof Error ? cause.message : message}`);
  }
}
