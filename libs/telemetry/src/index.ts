export { SpanKind } from '@opentelemetry/api';
export { durationHistogram, gauge, meter } from './metrics.ts';
export { startTelemetry } from './sdk.ts';
export { annotate, inSpan, inTrace, type SpanDescription } from './spans.ts';
