import { type Attributes, type Histogram, type Meter, metrics } from '@opentelemetry/api';

/** Those of the MCP semantic conventions, with three more for calls that take a millisecond. */
const BUCKETS_IN_SECONDS = [0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120, 300];

/** Make instruments as a service starts, not as a file loads. A label's values must never be a caller's to choose. */
export function meter(): Meter {
  return metrics.getMeter('mcpbus');
}

export function durationHistogram(name: string, description: string): Histogram {
  return meter().createHistogram(name, {
    description,
    unit: 's',
    advice: { explicitBucketBoundaries: BUCKETS_IN_SECONDS },
  });
}

/** A value, or several with their labels, read whenever metrics are collected. */
export function gauge(name: string, description: string, read: () => Readings | Promise<Readings>): void {
  meter()
    .createObservableGauge(name, { description })
    .addCallback(async (result) => {
      const readings = await read();
      if (typeof readings === 'number') result.observe(readings);
      else for (const [value, labels] of readings) result.observe(value, labels);
    });
}

type Readings = number | Iterable<readonly [value: number, labels: Attributes]>;
