import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { fields, type Journey } from '#documents';
import { compileExpression, compileTemplate } from '#expressions';
import { digestOf, exceedsDepth, type JsonObject, parseJson } from '#json';
import { ProfileService } from '#proto/provider/v1/provider';
import { ServiceContext } from '#service';
import { Providers } from './providers.ts';

const DEEPEST = 32;

const profileSchema = z.object({
  version: z.string().regex(/^[ -~]{1,128}$/),
  segments: z.array(z.string()),
  scores: z.record(z.string(), fields.decimal),
  attributes: fields.jsonObject.refine((attributes) => !exceedsDepth(attributes, DEEPEST)),
  reasons: z.array(z.string()),
});

/** A versioned view of a subject. It goes to offerings and the ranker, and never to the PDP. */
export type Profile = z.output<typeof profileSchema>;

export type Known = { subject: string; event: JsonObject; reads: JsonObject };

const EMPTY: Profile = { version: 'empty', segments: [], scores: {}, attributes: {}, reasons: [] };

@Injectable()
export class Profiles {
  constructor(
    private readonly context: ServiceContext,
    private readonly providers: Providers,
  ) {}

  /** Never fails: a journey goes on with an empty profile. */
  async of(journey: Journey, known: Known): Promise<Profile> {
    const { provider } = journey.profile;
    try {
      return profileSchema.parse(provider ? await this.#ask(provider, journey, known) : byRules(journey, known));
    } catch (error) {
      this.context.log.warn({ journey: journey.name, problem: (error as Error).message }, 'the profile is empty');
      return EMPTY;
    }
  }

  async #ask(provider: string, journey: Journey, { subject, event, reads }: Known): Promise<unknown> {
    const known = { subject, eventJson: JSON.stringify(event), readsJson: JSON.stringify(reads) };
    const view = await this.providers.call(provider, ProfileService.method.getProfile, {
      journey: journey.name,
      ...known,
    });
    return { ...view, attributes: parseJson(view.attributesJson || '{}') };
  }
}

/** Its version is a digest of the rules and of what they gave. */
function byRules({ profile }: Journey, known: Known): unknown {
  const holding = (rules: Record<string, string>): string[] =>
    Object.keys(rules).filter((name) => compileExpression(rules[name]!).test(known));
  const view = {
    segments: holding(profile.segments),
    scores: compileTemplate(profile.scores)(known),
    attributes: compileTemplate(profile.attributes)(known),
    reasons: holding(profile.reasons),
  };
  return { version: `rules-${digestOf([profile, view]).slice(0, 16)}`, ...view };
}
