import type { Action, Journey } from '#documents';
import type { Json, JsonObject } from '#json';
import type { Tool } from '#offers';
import type { Conversation } from '../agents/conversation.ts';
import type { DecisionContext } from '../deciding/context.ts';
import type { Definition } from '../definitions.ts';
import type { Chain } from '../trail.ts';

/** One journey for one subject, as a turn finds it. It is plain data, since DBOS stores it between steps. */
export interface Run {
  readonly id: string;
  readonly turn: number;
  readonly subject: string;
  readonly startedBy: string;
  readonly expiresAtMs: number;
  readonly definition: Definition;
  readonly event: JsonObject;
  /** The latest of each type, with its place among them all. */
  readonly signals: { readonly number: number; readonly type: string; readonly event: JsonObject }[];
  readonly signalCount: number;
  readonly contactedAtMs: number[];
  readonly resumption: Resumption | null;
  readonly progress: Progress;
}

export interface Resumption {
  readonly done: boolean;
  readonly result: Json;
}

export interface Progress {
  /** By action. The outcome is empty until it has been tried. */
  readonly steps: Record<string, { outcome: string; result: Json; times: number }>;
  /** How many actions have been chosen. */
  chosen: number;
  intent?: Intent | undefined;
  wait?: { readonly untilMs: number; readonly events: string[]; readonly afterSignal: number } | undefined;
  /** Since when no decision could be made. */
  stalledAtMs?: number | undefined;
}

/** The next best action, from when it is chosen until it has ended. It is a wish: the gateway decides each call. */
export interface Intent {
  readonly number: number;
  readonly action: string;
  readonly args: JsonObject;
  readonly profileVersion: string;
  readonly afterSignal: number;
  tools: Tool[];
  conversation?: Conversation;
  /** What an agent wrote, once it is to be delivered. */
  text?: string;
  /** Since when a write may have been sent, with no word of what became of it. */
  unsureAtMs?: number | undefined;
  hold?: Hold | undefined;
}

/** Why an intent cannot go on just now. */
export interface Hold {
  readonly on: 'approval' | 'unavailable' | 'lost' | 'unknown' | 'handoff';
  readonly sinceMs: number;
  /** For the person whom it waits for. */
  readonly details: object;
}

/** Why an action was chosen. */
export interface Decision {
  readonly context: DecisionContext;
  readonly ranked: string[];
  readonly dropped: string[];
  readonly removed: { name: string; reason: string; detail?: string }[];
}

/** Where a turn leaves its journey. */
export type Next =
  | { readonly status: 'running' | 'waiting'; readonly reason: string; readonly wakeAtMs: number }
  | { readonly status: 'completed' | 'ended'; readonly reason: string };

/** What became of an intent in one turn. */
export interface Result {
  readonly number: number;
  readonly action: string;
  readonly outcome: string;
  readonly contacted: boolean;
  readonly decision?: string | undefined;
  readonly approvalId?: string | undefined;
}

export function progressOf({ actions }: Journey): Progress {
  const untried = actions.map(({ name }) => [name, { outcome: '', result: null, times: 0 }] as const);
  return { steps: Object.fromEntries(untried), chosen: 0 };
}

export function actionOf({ definition }: Run, name: string): Action {
  return definition.journey.actions.find((action) => action.name === name)!;
}

export function chainOf({ id, definition }: Pick<Run, 'id' | 'definition'>): Chain {
  return { correlation: id, target: definition.journey.name, domains: definition.domains };
}
