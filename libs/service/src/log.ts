import { type Logger, pino } from 'pino';
import { currentCorrelation, traceIdOf } from '#correlation';

/** JSON lines on standard error, each with the ids of the work that wrote it. */
export function createLogger(level: string, base: Record<string, string | undefined>): Logger {
  return pino(
    {
      level,
      base,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      serializers: { err: describeError },
      mixin: () => {
        const ids = currentCorrelation();
        return ids ? { correlation: ids.correlationId, trace_id: traceIdOf(ids.traceparent) } : {};
      },
    },
    pino.destination(2),
  );
}

/** Libraries hang requests, headers and claims on their errors, so only these members are logged. */
function describeError(error: unknown): unknown {
  if (!(error instanceof Error)) return String(error);
  const { name, message, code, stack, cause } = error as NodeJS.ErrnoException;
  return { name, message, code, stack, cause: cause instanceof Error ? cause.message : undefined };
}
