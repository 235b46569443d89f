import { type Capability, isWrite, type Journey, wireNameOf } from '#documents';
import { compileExpression, ExpressionError, type Variables } from '#expressions';
import type { JsonObject } from '#json';
import type { Ceiling } from './ceiling.ts';
import { cappedUntil, quietUntil } from './timing.ts';

/** Something that might be done next. */
export interface Candidate {
  readonly name: string;
  /** Capabilities without which it cannot be done. */
  readonly needs: readonly string[];
  /** Capabilities that it uses if the client has them, such as an agent's tools. */
  readonly wants?: readonly string[];
  readonly when?: string;
  readonly channel?: string | undefined;
  readonly consent?: string | undefined;
}

/** All that is known of the subject. Each part can only remove a candidate. */
export interface Situation extends Pick<Journey['guardrails'], 'contacts' | 'quietHours'> {
  readonly nowMs: number;
  /** What conditions read, with the profile among it. */
  readonly variables: Variables;
  readonly consent: readonly string[];
  /** Absent: any. */
  readonly channels?: readonly string[] | undefined;
  readonly contactedAtMs: readonly number[];
}

/** A capability in the major that the client holds. */
export interface Tool extends Pick<Capability, 'name' | 'description' | 'input' | 'scopes' | 'timeout' | 'data'> {
  readonly wireName: string;
  readonly isWrite: boolean;
  readonly limits: JsonObject;
}

export interface Offer {
  readonly name: string;
  readonly tools: Tool[];
}

export interface Removal {
  readonly name: string;
  readonly reason:
    | 'not_in_catalog'
    | 'not_entitled'
    | 'condition'
    | 'channel'
    | 'consent'
    | 'contact_cap'
    | 'quiet_hours';
  readonly detail?: string;
  /** When time alone may lift it. */
  readonly untilMs?: number;
}

export interface Offering {
  readonly offered: Offer[];
  readonly removed: Removal[];
}

type Objection = Omit<Removal, 'name'> | undefined;

/** Catalog ∩ ceiling ∩ what suits the subject, channel, consent and time. The first objection is the reason. */
export function offer(ceiling: Ceiling, candidates: readonly Candidate[], situation: Situation): Offering {
  const offering: Offering = { offered: [], removed: [] };
  const variables = { ...situation.variables, now: new Date(situation.nowMs) };
  for (const candidate of candidates) {
    const { name, needs, wants = [] } = candidate;
    const objection =
      outsideCeiling(ceiling, needs) ??
      failedCondition(candidate, variables) ??
      unwelcome(candidate, situation) ??
      untimely(candidate, situation);
    if (objection) offering.removed.push({ name, ...objection });
    else offering.offered.push({ name, tools: [...new Set([...needs, ...wants])].flatMap((c) => toolOf(ceiling, c)) });
  }
  return offering;
}

function outsideCeiling(ceiling: Ceiling, needs: readonly string[]): Objection {
  const detail = needs.find((name) => !ceiling.grantOf(name));
  if (detail === undefined) return undefined;
  return { reason: ceiling.isInCatalog(detail) ? 'not_entitled' : 'not_in_catalog', detail };
}

function failedCondition({ when = 'true' }: Candidate, variables: Variables): Objection {
  try {
    return compileExpression(when).test(variables) ? undefined : { reason: 'condition' };
  } catch (error) {
    if (!(error instanceof ExpressionError)) throw error;
    return { reason: 'condition', detail: error.message };
  }
}

function unwelcome({ channel, consent }: Candidate, situation: Situation): Objection {
  if (channel && situation.channels?.includes(channel) === false) return { reason: 'channel', detail: channel };
  return consent && !situation.consent.includes(consent) ? { reason: 'consent', detail: consent } : undefined;
}

function untimely({ channel }: Candidate, { contacts, quietHours, contactedAtMs, nowMs }: Situation): Objection {
  if (!channel) return undefined;
  const capped = contacts && cappedUntil(contacts, contactedAtMs, nowMs);
  if (capped) return { reason: 'contact_cap', untilMs: capped };
  const quiet = quietHours && quietUntil(quietHours, nowMs);
  return quiet ? { reason: 'quiet_hours', untilMs: quiet } : undefined;
}

function toolOf(ceiling: Ceiling, wanted: string): Tool[] {
  const grant = ceiling.grantOf(wanted);
  if (!grant) return [];
  const { capability, entitlement } = grant;
  const { name, description, input, scopes, timeout, data } = capability;
  const facts = { wireName: wireNameOf(capability), isWrite: isWrite(capability), limits: entitlement.limits };
  return [{ name, description, input, scopes, timeout, data, ...facts }];
}
