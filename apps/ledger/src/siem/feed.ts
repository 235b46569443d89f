import { Injectable } from '@nestjs/common';
import { ServiceContext } from '#service';
import { POST_TIMEOUT_MS, postJson } from '../post-json.ts';
import { repeat } from '../repeat.ts';
import { ledgerSettings } from '../settings.ts';
import { Store } from '../store/store.ts';
import { Reader } from '../trail/reader.ts';
import { Selection } from '../trail/selection.ts';
import { logsOf } from './otlp.ts';
import type { SiemSettings } from './settings.ts';

const name = 'siem';
const LOOK_EVERY_MS = 1000;
const LEASE_MS = 2 * POST_TIMEOUT_MS;
const A_REQUEST = { records: 1000, bytes: 2 ** 20 };

/** Its place in the chain moves on only when the receiver has taken a request, so it resumes where it stopped. */
@Injectable()
export class SiemFeed {
  constructor(
    private readonly context: ServiceContext,
    private readonly store: Store,
    private readonly reader: Reader,
  ) {}

  onModuleInit(): void {
    const { siem } = this.context.config.get(ledgerSettings);
    if (!siem) return;
    this.#headersFor(siem);
    repeat(this.context, 'the feed to the SIEM', LOOK_EVERY_MS, () => this.#sendNext(siem));
  }

  async #sendNext(siem: SiemSettings): Promise<boolean> {
    const { feed } = this.store.prisma;
    const head = await this.reader.head();
    const leasedUntil = new Date(Date.now() + LEASE_MS);
    const where = { name, leasedUntil: { lt: new Date() }, sentThrough: { lt: head?.seq ?? 0 } };
    const [lease] = await feed.updateManyAndReturn({ where, data: { leasedUntil } });
    if (!lease) return false;

    let sentThrough = Number(lease.sentThrough);
    try {
      const { records, more } = await this.reader.page(new Selection(), 'asc', sentThrough, A_REQUEST);
      const status = await postJson(siem.url, logsOf(records, siem.arguments), this.#headersFor(siem));
      if (status < 200 || status >= 300) throw new Error(`The SIEM answered with HTTP ${status}.`);
      sentThrough = records.at(-1)?.seq ?? sentThrough;
      return more;
    } finally {
      await feed.updateMany({ where: { name, leasedUntil }, data: { sentThrough, leasedUntil: new Date(0) } });
    }
  }

  #headersFor({ authorization }: SiemSettings): Record<string, string> {
    return authorization ? { authorization: this.context.keys.get(authorization) } : {};
  }
}
