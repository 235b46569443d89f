import type { Json, JsonObject } from '#json';

/** The questions of one call that still wait for the caller's answers. */
export class OpenQuestions {
  readonly #open = new Map<string, { request: Json; resolve: (response: Json | undefined) => void }>();
  readonly #usedKeys = new Set<string>();

  get size(): number {
    return this.#open.size;
  }

  /** As MCP InputRequests. */
  get requests(): JsonObject {
    return Object.fromEntries([...this.#open].map(([key, { request }]) => [key, request]));
  }

  /** No key is shown twice, so an answer that is sent again never answers a later question. */
  async add(requests: JsonObject): Promise<JsonObject | undefined> {
    const answers = await Promise.all(
      Object.entries(requests).map(async ([key, request]) => {
        let shown = key;
        for (let count = 2; this.#usedKeys.has(shown); count++) shown = `${key}-${count}`;
        this.#usedKeys.add(shown);
        return [
          key,
          await new Promise<Json | undefined>((resolve) => this.#open.set(shown, { request, resolve })),
        ] as const;
      }),
    );
    return answers.every(([, response]) => response !== undefined)
      ? (Object.fromEntries(answers) as JsonObject)
      : undefined;
  }

  /** What answers no open question is ignored. */
  answer(responses: JsonObject): void {
    for (const [key, response] of Object.entries(responses)) {
      this.#open.get(key)?.resolve(response);
      this.#open.delete(key);
    }
  }

  abandon(): void {
    for (const { resolve } of this.#open.values()) resolve(undefined);
    this.#open.clear();
  }
}
