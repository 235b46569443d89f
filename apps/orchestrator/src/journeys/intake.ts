import { Injectable } from '@nestjs/common';
import { currentCorrelation } from '#correlation';
import { digestOf } from '#json';
import { newId } from '#records';
import { Code, RpcError } from '#rpc';
import type { Definition } from '../definitions.ts';
import type { Prisma, Run as Row } from '../gen/client.ts';
import { IDLE_TRANSACTION_MS, Store } from '../store.ts';
import { Trail } from '../trail.ts';
import { Engine } from './engine.ts';
import type { CloudEvent } from './event.ts';
import { progressOf } from './run.ts';

export interface Receipt {
  readonly id: string;
  /** False if the event changed nothing. */
  readonly accepted: boolean;
}

type Take = (transaction: Prisma.TransactionClient, underWay: Row | null) => Promise<Receipt & { number?: number }>;

/** Where events come in. An event is known by its source and id, as CloudEvents has it, and counts once. */
@Injectable()
export class Intake {
  constructor(
    private readonly store: Store,
    private readonly trail: Trail,
    private readonly engine: Engine,
  ) {}

  start(definition: Definition, event: CloudEvent, startedBy: string): Promise<Receipt> {
    const { journey, domains } = definition;
    if (journey.startsOn.length > 0) requireType(event, journey.startsOn, `${journey.name} starts on`);
    return this.#once(definition, event, 'journey.start', startedBy, async ({ run }, underWay) => {
      if (underWay) return { id: underWay.id, accepted: false };
      const [id, startedAt] = [newId(), new Date()];
      const documents = {
        definitionJson: JSON.stringify(definition),
        eventJson: JSON.stringify(event),
        progressJson: JSON.stringify(progressOf(journey)),
      };
      const who = { id, journey: journey.name, subject: event.subject, domains, startedBy };
      await run.createMany({ data: { ...who, ...documents, startedAt, wakeAt: startedAt } });
      return { id, accepted: true };
    });
  }

  signal(definition: Definition, event: CloudEvent, sentBy: string): Promise<Receipt> {
    return this.#once(definition, event, 'journey.signal', sentBy, async (transaction, underWay) => {
      const { name } = definition.journey;
      if (!underWay) throw new RpcError(Code.NOT_FOUND, `No ${name} journey is under way for that subject.`);
      const { id } = underWay;
      requireType(event, (JSON.parse(underWay.definitionJson) as Definition).journey.signals, `${name} takes`);
      const { signals } = await transaction.run.update({ where: { id }, data: { signals: { increment: 1 } } });
      await transaction.run.updateMany({ where: { id, status: 'waiting' }, data: { wakeAt: new Date() } });
      // A journey reads only the latest of each type.
      await transaction.event.updateMany({
        where: { runId: id, type: event.type, json: { not: null } },
        data: { json: null },
      });
      return { id, accepted: true, number: signals };
    });
  }

  async #once(
    definition: Definition,
    event: CloudEvent,
    action: string,
    operator: string,
    take: Take,
  ): Promise<Receipt> {
    if (this.trail.full) throw new RpcError(Code.UNAVAILABLE, 'The orchestrator’s audit spool is full.');
    const journey = definition.journey.name;
    const { source, type, subject } = event;
    const key = digestOf([journey, source, event.id]);
    const { id, accepted } = await this.store.prisma.$transaction(
      async (transaction) => {
        await transaction.$executeRaw`
          SELECT pg_advisory_xact_lock(hashtext(${`mcpbus journey ${journey} ${subject}`})),
            set_config('idle_in_transaction_session_timeout', ${String(IDLE_TRANSACTION_MS)}, true)`;
        const seen = await transaction.event.findUnique({ where: { key }, select: { runId: true } });
        if (seen) return { id: seen.runId, accepted: false };
        const underWay = await transaction.run.findFirst({ where: { journey, subject, active: true } });
        const { number = 0, ...receipt } = await take(transaction, underWay);
        const json = number > 0 ? JSON.stringify(event) : null;
        await transaction.event.createMany({ data: { key, runId: receipt.id, type, number, json } });
        return receipt;
      },
      { maxWait: 10_000, timeout: 10_000 },
    );
    const details = { type, accepted, request: currentCorrelation()?.correlationId };
    const chain = { correlation: id, target: journey, domains: definition.domains };
    await this.trail.record(chain, {
      id: `${id}/event/${key}`,
      action,
      operator,
      details,
      arguments: { source, id: event.id, subject },
    });
    this.engine.nudge();
    return { id, accepted };
  }
}

function requireType({ type }: CloudEvent, types: string[], what: string): void {
  if (types.includes(type)) return;
  throw new RpcError(Code.INVALID_ARGUMENT, `${what} ${types.join(', ') || 'no signals'}, and this event is ${type}.`);
}
