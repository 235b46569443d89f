import type { NodeSDK } from '@opentelemetry/sdk-node';
import { startTracing } from './spans.ts';

let shared: Promise<NodeSDK> | undefined;
let users = 0;

/**
 * Starts the OpenTelemetry SDK if any `OTEL_*` variable is set; those variables configure all of it.
 * Services in one process share it. Gives the function that lets go of it, the last call of which flushes it.
 */
export async function startTelemetry(serviceName: string): Promise<() => Promise<void>> {
  if (!Object.keys(process.env).some((name) => name.startsWith('OTEL_'))) return async () => {};
  users++;
  const sdk = await (shared ??= start(process.env.OTEL_SERVICE_NAME ?? serviceName));
  // A collector that is away must not make a shutdown fail.
  return async () => (--users === 0 ? sdk.shutdown().catch(() => {}) : undefined);
}

async function start(serviceName: string): Promise<NodeSDK> {
  const { NodeSDK } = await import('@opentelemetry/sdk-node');
  const sdk = new NodeSDK({ serviceName });
  sdk.start();
  startTracing();
  return sdk;
}
