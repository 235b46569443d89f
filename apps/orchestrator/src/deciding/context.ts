import type { Journey } from '#documents';
import type { JsonObject } from '#json';
import type { Situation } from '#offers';
import type { Offered } from './offerings.ts';
import type { Profile } from './profile.ts';

/** All that a next best action is chosen from. It is built after filtering, and stored with the choice. */
export interface DecisionContext {
  readonly version: 1;
  readonly time: string;
  readonly journey: { readonly name: string; readonly goal: string };
  readonly subject: string;
  readonly identity: { readonly client: string };
  readonly entitlement: { readonly revision: number; readonly version: number; readonly limits: JsonObject };
  readonly profile: Profile;
  readonly offerings: { readonly action: string; readonly capabilities: string[]; readonly channel?: string }[];
  /** Null: any. */
  readonly channels: readonly string[] | null;
  readonly consent: readonly string[];
}

export function contextOf(
  { name, goal, client, actions }: Journey,
  { subject, profile }: { subject: string; profile: Profile },
  { nowMs, channels, consent }: Situation,
  { offered, revision, entitlementVersion }: Offered,
): DecisionContext {
  const limits = Object.fromEntries(offered.flatMap(({ tools }) => tools.map((tool) => [tool.name, tool.limits])));
  return {
    version: 1,
    time: new Date(nowMs).toISOString(),
    journey: { name, goal },
    subject,
    identity: { client },
    entitlement: { revision, version: entitlementVersion, limits },
    profile,
    offerings: offered.map((offer) => ({
      action: offer.name,
      capabilities: offer.tools.map((tool) => tool.name),
      channel: actions.find((action) => action.name === offer.name)?.channel,
    })),
    channels: channels ?? null,
    consent,
  };
}
