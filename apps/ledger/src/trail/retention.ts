import { Injectable } from '@nestjs/common';
import { erase, Signer } from '#records';
import { ServiceContext } from '#service';
import { repeat } from '../repeat.ts';
import { ledgerSettings } from '../settings.ts';
import { Store } from '../store/store.ts';
import { packLines, unpackLines } from './block-lines.ts';

const LOOK_EVERY_MS = 2000;
const BLOCKS_AT_ONCE = 20;

/** Erases old arguments and facts. Each erasure is signed, so that nobody else can pass one off as retention. */
@Injectable()
export class Retention {
  constructor(
    private readonly context: ServiceContext,
    private readonly store: Store,
    private readonly signer: Signer,
  ) {}

  onModuleInit(): void {
    const { retention } = this.context.config.get(ledgerSettings);
    repeat(this.context, 'retention', LOOK_EVERY_MS, () => this.#eraseBefore(new Date(Date.now() - retention)));
  }

  async #eraseBefore(time: Date): Promise<boolean> {
    const { block, approval } = this.store.prisma;
    const OR = [
      { restricted: false, expiresAt: { lt: time } },
      { restricted: true, expiresAt: { lt: new Date() } },
    ];
    await approval.updateMany({ where: { contents: { not: null }, OR }, data: { contents: null } });
    const due = await block.findMany({
      where: { erasure: null, latest: { lt: time } },
      select: { firstSeq: true, count: true, hash: true, lines: true },
      orderBy: { latest: 'asc' },
      take: BLOCKS_AT_ONCE,
    });
    for (const old of due) {
      const { firstSeq, count, hash } = old;
      const { bytes, lines } = packLines(unpackLines(old).map(erase));
      const erasure = this.signer.sign(['erasure', Number(firstSeq), Number(firstSeq) + count - 1, hash]);
      await block.updateMany({ where: { firstSeq }, data: { bytes, lines: new Uint8Array(lines), erasure } });
    }
    return due.length === BLOCKS_AT_ONCE;
  }
}
