import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Injectable } from '@nestjs/common';
import { ServiceContext } from '#service';
import { Store } from '../store.ts';

const BEAT_EVERY_MS = 2000;

/**
 * Whether this database is known to hold every revocation that was ever confirmed. While it is not, the bus is closed.
 * A restore from a dump shows in the `continuity` row, and one from a snapshot in the pulse.
 * A crash, or a failover to a synchronous standby, shows in neither.
 */
@Injectable()
export class Continuity {
  readonly #lastBeatFile: string;
  #wasBroken = false;

  constructor(
    private readonly context: ServiceContext,
    private readonly store: Store,
  ) {
    this.#lastBeatFile = join(context.stateDir('continuity'), 'beat');
  }

  async onModuleInit(): Promise<void> {
    await this.#beat();
    const missed = (error: unknown): void => this.context.log.debug({ err: error }, 'a beat was missed');
    const timer = setInterval(() => void this.#beat().catch(missed), BEAT_EVERY_MS);
    this.context.until.onCancel(() => clearInterval(timer));
  }

  async isBroken(): Promise<boolean> {
    const intact = await this.store.prisma.$queryRaw<unknown[]>`
      SELECT mark FROM continuity WHERE mark = tableoid || ':' || xmin`;
    const broken = intact.length === 0;
    if (broken && !this.#wasBroken) {
      this.context.log.error('the database was restored or has lost data, so the bus is closed: run "mcpbus reopen"');
    }
    return (this.#wasBroken = broken);
  }

  async break(): Promise<void> {
    await this.store.prisma.continuity.deleteMany();
  }

  /** Beats are far rarer than milliseconds, so the time is beyond any beat that a replica remembers. */
  async mend(): Promise<void> {
    await this.store.prisma.$executeRaw`
      WITH stale AS (DELETE FROM continuity), ahead AS (UPDATE pulse SET beat = greatest(beat, extract(epoch FROM now()) * 1000))
      INSERT INTO continuity VALUES ('continuity'::regclass::oid || ':' || pg_current_xact_id()::xid)`;
  }

  async #beat(): Promise<void> {
    const remembered = existsSync(this.#lastBeatFile) ? Number(readFileSync(this.#lastBeatFile, 'utf8')) : 0;
    const [pulse] = await this.store.prisma.pulse.updateManyAndReturn({ data: { beat: { increment: 1 } } });
    if (pulse!.beat <= remembered) await this.break();
    writeFileSync(this.#lastBeatFile, String(pulse!.beat));
  }
}
