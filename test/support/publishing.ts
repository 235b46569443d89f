import { ChangeService, type Change, type ChangeDetail } from '#proto/registry/v1/changes';
import type { Api } from '../../apps/cli/src/api.ts';
import type { Stack } from './stack.ts';

/** Publishes through the operator API: alice writes, and bob reviews. Each has every role. */
export class Publisher {
  constructor(private readonly stack: Stack) {}

  /** Such as `as('fiona', 'reviewer:finance')`. */
  as(name: string, ...roles: string[]): Api<typeof ChangeService> {
    return this.stack.api(ChangeService, { as: name, roles: roles.length > 0 ? roles : undefined });
  }

  apply(source: string, documents: object[], author = this.as('alice')): Promise<ChangeDetail> {
    return author.apply({ source, documentsJson: Buffer.from(JSON.stringify(documents)) });
  }

  /** Gives the change that waits for review. */
  async submit(source: string, documents: object[], author?: Api<typeof ChangeService>): Promise<Change> {
    const { change, report } = await this.apply(source, documents, author);
    if (!change) throw new Error(`Nothing was submitted: ${JSON.stringify(report?.findings)}`);
    return change;
  }

  /** Gives the change once it is active. */
  async publish(source: string, documents: object[]): Promise<Change> {
    const change = await this.as('bob').approve({ id: (await this.submit(source, documents)).id });
    if (change.status !== 'active') throw new Error(`The change is ${change.status}: ${change.note}`);
    return change;
  }
}
