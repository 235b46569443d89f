import { randomUUID } from 'node:crypto';
import { AuditService } from '#proto/ledger/v1/audit';
import { JourneyService } from '#proto/orchestrator/v1/orchestrator';
import { eventually } from './eventually.ts';
import type { Stack } from './stack.ts';

export function cloudEvent(subject: string, more: object = {}): Record<string, unknown> {
  return { specversion: '1.0', id: randomUUID(), source: 'test', type: 'test.start', subject, ...more };
}

/** A capability of the REST backend `shop` that takes any arguments, and sends them to `/<name>`. */
export function shopCapability(name: string, risk = 'R2'): object {
  const input = { type: 'object', additionalProperties: true };
  const call = { method: risk === 'R1' ? 'GET' : 'POST', path: `/${name}` };
  const common = { kind: 'Capability', name, backend: 'shop', description: `Does ${name}.`, risk, input, call };
  return risk === 'R2' ? { ...common, unrestricted: 'A test.' } : common;
}

/** A capability of the backend `journeys`, such as `entrance('start', 'renewal')`, which is `renewal_start`. */
export function entrance(operation: string, name: string): object {
  const risk = operation === 'read' ? 'R1' : 'R2';
  return { ...shopCapability(`${name}_${operation}`, risk), backend: 'journeys', call: { [operation]: name } };
}

export function backends(shopUrl: string): object[] {
  return [
    { kind: 'Backend', name: 'shop', domain: 'shop', owner: 'shop@example.com', type: 'rest', url: shopUrl },
    { kind: 'Backend', name: 'journeys', domain: 'shop', owner: 'shop@example.com', type: 'orchestrator' },
  ];
}

export function clientHolding(name: string, ...capabilities: string[]): object[] {
  return [
    { kind: 'Entitlement', name, capabilities },
    { kind: 'Client', name, entitlements: [name] },
  ];
}

/** Drives journeys as the operator olga. */
export class Journeys {
  readonly api;

  constructor(private readonly stack: Stack) {
    this.api = stack.api(JourneyService, { as: 'olga' });
  }

  async start(journey: string, subject: string = randomUUID(), more?: object): Promise<string> {
    return (await this.api.start({ journey, eventJson: JSON.stringify(cloudEvent(subject, more)) })).id;
  }

  /** Waits for a state such as `waiting: approval` or `completed`. `trail` is each step as `action outcome`. */
  reaches(id: string, state: string) {
    return eventually(async () => {
      const { status, reason, pendingJson, stepsJson } = await this.api.get({ id });
      const steps = stepsJson.map((json) => JSON.parse(json) as Record<string, unknown>);
      const trail = steps.map(({ action, outcome }) => [action, outcome].join(' '));
      if (!`${status}: ${reason}`.startsWith(state))
        throw new Error(`It is ${status}: ${reason}, after ${trail.join()}`);
      return { steps, trail, pending: JSON.parse(pendingJson || '{}') as Record<string, string> };
    });
  }

  /** The records of one correlation id, oldest first, once one of them is the action `last`. */
  records(correlation: string, last = 'journey.end'): Promise<Record<string, unknown>[]> {
    return eventually(async () => {
      const { recordsJson } = await this.stack.api(AuditService).query({ filter: { correlation } });
      const records = recordsJson.map((json) => JSON.parse(json) as { time: string; action?: string });
      if (!records.some(({ action }) => action === last)) throw new Error(`No ${last} is on record yet.`);
      return records.sort((a, b) => a.time.localeCompare(b.time));
    });
  }
}
