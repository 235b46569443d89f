import { Injectable } from '@nestjs/common';
import { parseJson } from '#json';
import type { Candidate, Offering, Situation } from '#offers';
import { OfferingsService } from '#proto/offerings/v1/offerings';
import { ServiceContext } from '#service';

export interface Offered extends Offering {
  readonly revision: number;
  readonly entitlementVersion: number;
  /** The client is revoked, or no longer declared. */
  readonly barred: boolean;
}

@Injectable()
export class Offerings {
  constructor(private readonly context: ServiceContext) {}

  /** With no situation, only the ceiling filters. */
  async offer(client: string, candidates: readonly Candidate[], situation?: Situation): Promise<Offered> {
    const { offeringJson, revision, entitlementVersion, barred } = await this.context.peers
      .client(OfferingsService)
      .offer({
        client,
        candidatesJson: JSON.stringify(candidates),
        situationJson: JSON.stringify(
          situation ?? { nowMs: Date.now(), variables: {}, consent: [], contactedAtMs: [] },
        ),
      });
    return { ...(parseJson(offeringJson) as unknown as Offering), revision, entitlementVersion, barred };
  }
}
