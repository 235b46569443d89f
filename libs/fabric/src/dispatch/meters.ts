import { durationHistogram, meter } from '#telemetry';

/** How one backend fares, as seen from the fabric. */
export class Meters {
  readonly #duration = durationHistogram(
    'mcpbus.backend.duration',
    'How long calls to a backend take, retries included.',
  );
  readonly #slow = meter().createCounter('mcpbus.backend.slow', {
    description: "Calls that took longer than their capability's latency objective.",
  });

  constructor(private readonly backend: string) {
    // A rate is blind to the first slow calls unless the series exists before them.
    this.#slow.add(0, { backend });
  }

  record(outcome: string, elapsedMs: number, objectiveMs: number): void {
    const { backend } = this;
    this.#duration.record(elapsedMs / 1000, { backend, outcome });
    if (elapsedMs > objectiveMs) this.#slow.add(1, { backend });
  }
}
