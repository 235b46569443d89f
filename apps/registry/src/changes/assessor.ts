import { Injectable } from '@nestjs/common';
import { limitsSettings, ServiceContext } from '#service';
import type { Entry, State } from '../catalog/state.ts';
import type { AccessChange } from '../impact/access.ts';
import { RecentCalls, type Replay } from '../impact/recent-calls.ts';
import type { DomainReview } from '../impact/reviewers.ts';
import { versionFindings } from '../versions/version-gate.ts';
import type { Finding } from './gates.ts';
import { type Impact, impactOf, type Limits, type Proposal, propose, withFindings } from './proposal.ts';

/** What a reviewer is shown beside the documents. */
export interface Report {
  readonly passed: boolean;
  readonly findings: Finding[];
  readonly reviews: DomainReview[];
  readonly access: AccessChange[];
  readonly clientsLeftOut: number;
  readonly replay?: Replay;
}

export interface Assessment {
  readonly proposal: Proposal;
  readonly domains: string[];
  readonly basis: string;
  readonly report: Report;
}

/** Judges the desired state of a source, and works out what it would do. */
@Injectable()
export class Assessor {
  readonly limits: Limits;

  constructor(
    private readonly recentCalls: RecentCalls,
    context: ServiceContext,
  ) {
    this.limits = context.config.get(limitsSettings);
  }

  /** The gates that every way into the catalog passes. */
  propose(state: State, source: string, desired: readonly Entry[]): Proposal {
    return propose(state, source, desired, this.limits);
  }

  /** The gate that only a forward change passes: a rollback may take back what a minor version added. */
  async withVersionGate(proposal: Proposal): Promise<Proposal> {
    const findings = versionFindings(proposal.edits, new Date().toISOString().slice(0, 10));
    const callersOf = await this.recentCalls.callers(findings.map(({ capability }) => capability));
    return withFindings(
      proposal,
      findings.map(({ capability, ...finding }) => ({
        ...finding,
        message: `${finding.message} ${callersOf(capability)}`,
      })),
    );
  }

  /** Documents that a gate refuses may not even resolve, so nothing more is said of them. */
  async assess(proposal: Proposal, impact = proposal.passed ? impactOf(proposal) : NO_IMPACT): Promise<Assessment> {
    const { reviews, domains, basis, access } = impact;
    const report = {
      passed: proposal.passed,
      findings: [...proposal.findings],
      reviews,
      access: access.changes,
      clientsLeftOut: access.clientsLeftOut,
      ...(domains.length > 0 && { replay: await this.recentCalls.replay(proposal, domains) }),
    };
    return { proposal, domains, basis, report };
  }
}

const NO_IMPACT: Impact = {
  reviews: [],
  domains: [],
  basis: '',
  access: { changes: [], clientsLeftOut: 0, causes: null },
};
