import { type Capability, durationMs, isWrite } from '#documents';
import type { Operation } from '../adapters/adapter.ts';
import { BackendFailure } from '../adapters/failure.ts';
import { Breaker } from '../dispatch/breaker.ts';
import { Finisher } from '../results/finisher.ts';
import type { Link } from './link.ts';

/** A capability made ready to be called. */
export class Target {
  readonly isWrite: boolean;
  /** Sending it twice does no harm. */
  readonly repeatable: boolean;
  readonly timeoutMs: number;
  readonly objectiveMs: number;
  readonly breaker: Breaker;
  readonly finisher: Finisher;
  operation: Operation | undefined;

  constructor(
    readonly capability: Capability,
    readonly link: Link,
  ) {
    this.isWrite = isWrite(capability);
    this.repeatable = !this.isWrite || capability.idempotent;
    this.timeoutMs = durationMs(capability.timeout);
    this.objectiveMs = durationMs(capability.objectives.latency ?? capability.timeout);
    this.breaker = new Breaker(link.settings.breaker.failures, link.settings.breaker.rest);
    this.finisher = new Finisher(capability, link.redaction, link.limits.nesting);
  }

  async prepare(): Promise<Operation> {
    try {
      const adapter = await this.link.adapter();
      return (this.operation ??= adapter.prepare(this.capability));
    } catch (error) {
      throw new BackendFailure('not_sent', 'The backend is not set up for this call.', error);
    }
  }
}
