import { Injectable } from '@nestjs/common';
import type { Action, Journey } from '#documents';
import { compileTemplate, ExpressionError, type Variables } from '#expressions';
import type { Json, JsonObject } from '#json';
import { byScore, type Candidate, confine, type Offer, type Ranking, type Removal } from '#offers';
import { RankerService } from '#proto/provider/v1/provider';
import { ServiceContext } from '#service';
import type { Definition } from '../definitions.ts';
import { Gateway } from '../gateway/gateway.ts';
import { contextOf, type DecisionContext } from './context.ts';
import { Offerings } from './offerings.ts';
import { Profiles } from './profile.ts';
import { Providers } from './providers.ts';

/** What a journey knows before it reads anything. */
export interface Standing {
  readonly given: { subject: string; event: JsonObject; signals: JsonObject; steps: object };
  readonly contactedAtMs: readonly number[];
}

export interface Survey {
  readonly context: DecisionContext;
  readonly variables: Variables;
  readonly offered: Offer[];
  readonly removed: Removal[];
  readonly barred: boolean;
  /** A read met an outage, so more may be offered later. */
  readonly degraded: boolean;
}

/** Catalog, ceiling, offers, ranking: in that order, and each within the one before. */
@Injectable()
export class Decider {
  constructor(
    private readonly context: ServiceContext,
    private readonly gateway: Gateway,
    private readonly profiles: Profiles,
    private readonly offerings: Offerings,
    private readonly providers: Providers,
  ) {}

  async survey(
    definition: Definition,
    actions: readonly Action[],
    { given, contactedAtMs }: Standing,
  ): Promise<Survey> {
    const { journey } = definition;
    const now = new Date();
    const { reads, degraded } = await this.#read(journey, { ...given, now });
    const known = { ...given, now, reads };
    const variables = { ...known, profile: await this.profiles.of(journey, known) };
    const situation = {
      ...journey.guardrails,
      nowMs: Date.now(),
      variables,
      consent: namesIn(journey.consent, known),
      channels: journey.channels === undefined ? undefined : namesIn(journey.channels, known),
      contactedAtMs,
    };
    const candidates = actions.map((action) => candidateOf(definition, action));
    const offering = await this.offerings.offer(journey.client, candidates, situation);
    return { ...offering, context: contextOf(journey, variables, situation, offering), variables, degraded };
  }

  /** A remote ranker that fails is replaced by the scores. */
  async rank({ name, ranker, actions }: Journey, { context, variables, offered }: Survey): Promise<Ranking> {
    if (ranker && offered.length > 0) {
      try {
        const request = { contextJson: JSON.stringify(context) };
        return confine((await this.providers.call(ranker, RankerService.method.rank, request)).actions, offered);
      } catch (error) {
        this.context.log.warn({ journey: name, problem: (error as Error).message }, 'the ranker failed');
      }
    }
    const scored = actions.filter((action) => offered.some((offer) => offer.name === action.name));
    return confine(byScore(scored, variables), offered);
  }

  /** A read that fails is absent. So is one that has become a write since the journey began. */
  async #read(journey: Journey, given: Variables): Promise<{ reads: JsonObject; degraded: boolean }> {
    const { client } = journey;
    const wanted = Object.entries(journey.reads).map(([name, { capability }]) => ({ name, needs: [capability] }));
    const offered = wanted.length > 0 ? (await this.offerings.offer(client, wanted)).offered : [];
    const found = { reads: {} as JsonObject, degraded: false };
    const read = async ({ name, tools: [tool] }: Offer): Promise<void> => {
      const args = evaluated(journey.reads[name]!.args, given) as JsonObject | undefined;
      if (!tool || tool.isWrite || !args) return;
      const { outcome, result = null } = await this.gateway.call({
        client,
        tool,
        args,
        journey: { name: journey.name },
      });
      if (outcome === 'done') found.reads[name] = result;
      found.degraded ||= outcome === 'unavailable';
    };
    await Promise.all(offered.map(read));
    return found;
  }
}

/** The value of a template; undefined if it cannot be worked out. */
export function evaluated(template: Json, variables: Variables): Json | undefined {
  try {
    return compileTemplate(template)(variables);
  } catch (error) {
    if (error instanceof ExpressionError) return undefined;
    throw error;
  }
}

/** What is not known is not agreed to. */
function namesIn(expression: string, variables: Variables): string[] {
  const list = evaluated(expression, variables);
  return Array.isArray(list) ? list.filter((item) => typeof item === 'string') : [];
}

function candidateOf({ agents }: Definition, { name, capability, agent, when, channel, consent }: Action): Candidate {
  const team = new Set(agents.filter((one) => one.name === agent));
  const [first] = team;
  for (const { handoffs } of team) for (const next of agents) if (handoffs.agents.includes(next.name)) team.add(next);
  const needs = capability ?? (channel && first?.channels[channel]?.capability);
  return { name, needs: needs ? [needs] : [], wants: [...team].flatMap(({ tools }) => tools), when, channel, consent };
}
