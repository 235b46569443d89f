import { setTimeout as sleep } from 'node:timers/promises';
import type { Cluster } from '../cluster/cluster.ts';
import type { Host } from '../cluster/host.ts';
import { POSTGRES_ADDRESS } from '../cluster/postgres.ts';
import { eventually } from '../support/eventually.ts';
import type { Load } from './load.ts';
import type { Random } from './random.ts';

export interface Fault {
  readonly kind: string;
  /** Faults overlap, but those of one target take turns. */
  readonly target: string;
  /** Resolves when the damage has been undone. The bus may still be recovering. */
  inflict(): Promise<void>;
}

export const BANK_ADDRESS = '10.20.2.1';

const LINKS = [
  ['gateway', 'pdp'],
  ['gateway', 'fabric-finance'],
  ['gateway', 'ledger'],
  ['pdp', 'ledger'],
  ['pdp', 'entitlements'],
  ['pdp', 'fabric-finance'],
  ['entitlements', 'registry'],
  ['fabric-finance', 'bank'],
  ['ledger', 'postgres'],
  ['entitlements', 'postgres'],
] as const;
/** Longer than a connection's keep-alive, a permit's life, and a call's timeout. */
const LONG_MS = 18_000;

let cuts = 0;

/** Every fault once, in a random order. With `long`, some last until the services have given up waiting. */
export function dealFaults(cluster: Cluster, load: Load, random: Random, long: boolean): Fault[] {
  const { workloads, postgres } = cluster;
  const duration = () => (long && random.oneIn(12) ? LONG_MS : random.between(200, 1500));
  const rangeOf = (name: string) =>
    ({ bank: BANK_ADDRESS, postgres: POSTGRES_ADDRESS })[name] ?? cluster.workload(name).range;

  const ofPods = workloads.flatMap(({ name: target, pods }): Fault[] => {
    const [killed, frozen, frozenMs] = [random.pick(pods), random.pick(pods), duration()];
    const freeze = async () => {
      await eventually(() => frozen.ready, 180_000);
      frozen.signal('SIGSTOP');
      await sleep(frozenMs);
      frozen.signal('SIGCONT');
    };
    return [
      { kind: 'kill', target, inflict: () => eventually(() => killed.ready, 180_000).then(() => killed.kill()) },
      { kind: 'freeze', target, inflict: freeze },
    ];
  });
  const ofLinks = LINKS.map(([from, to]): Fault => {
    const hosts = cluster.workload(from).pods.map(({ host }) => host);
    const [cutOff, cutMs] = [random.oneIn(2) ? hosts : [random.pick(hosts)], duration()];
    return { kind: 'cut', target: `${from} → ${to}`, inflict: () => cut(cutOff, rangeOf(to), () => sleep(cutMs)) };
  });
  const fillSpool = async () => {
    const gateways = cluster.workload('gateway').pods.map(({ host }) => host);
    const isFull = async () =>
      (await Promise.all(Array.from({ length: 8 }, () => load.bulkyCall()))).includes('spool_full');
    await cut(gateways, rangeOf('ledger'), () => eventually(isFull, 180_000));
  };
  return random.shuffled([
    ...ofPods,
    ...ofLinks,
    { kind: 'restart', target: 'postgres', inflict: () => postgres.restart('SIGINT') },
    { kind: 'crash', target: 'postgres', inflict: () => postgres.restart('SIGQUIT') },
    { kind: 'failover', target: 'postgres', inflict: () => postgres.failOver() },
    { kind: 'full spool', target: 'gateway', inflict: fillSpool },
  ]);
}

/** Drops what comes back, so that requests arrive and their answers are lost: the worse half of a partition. */
async function cut(hosts: Host[], range: string, during: () => Promise<unknown>): Promise<void> {
  const table = `table inet cut${++cuts}`;
  const drop = `${table} { chain input { type filter hook input priority -1; ip saddr ${range} drop; }; }`;
  await Promise.all(hosts.map((host) => host.nft(drop)));
  await during();
  await Promise.all(hosts.map((host) => host.nft(`delete ${table}`)));
}
