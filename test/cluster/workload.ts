import type { Agent } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { eventually } from '../support/eventually.ts';
import type { KubeObject } from './chart.ts';
import { containerOf } from './container.ts';
import { firewallOf, has, type PodGroup } from './firewall.ts';
import type { Host } from './host.ts';
import type { Network } from './network.ts';
import { Pod } from './pod.ts';

/** The rest of the cluster, as a workload needs it. */
export interface Surroundings {
  readonly network: Network;
  readonly objects: KubeObject[];
  readonly groups: PodGroup[];
  readonly node: Agent;
}

/** Every workload's pods are in this range. */
export const POD_RANGE = '10.20.128.0/17';

/** What Kubernetes' controllers do for one Deployment, StatefulSet or Job. */
export class Workload implements PodGroup {
  readonly name: string;
  readonly namespace: string;
  readonly labels: Record<string, string>;
  readonly range: string;
  readonly pods: Pod[] = [];
  readonly #subnet: string;
  #made = 0;
  #earlierCrashes = 0;

  constructor(
    readonly object: KubeObject,
    index: number,
    private readonly around: Surroundings,
  ) {
    this.namespace = object.namespace;
    this.labels = object.spec.template.metadata.labels;
    this.name = this.labels['app.kubernetes.io/component']!;
    this.#subnet = `10.20.${128 + index}`;
    this.range = `${this.#subnet}.0/24`;
  }

  get ports(): number[] {
    return this.object.spec.template.spec.containers[0].ports.map(({ containerPort }: any) => containerPort);
  }

  get crashes(): number {
    return this.pods.reduce((sum, { crashes }) => sum + crashes, this.#earlierCrashes);
  }

  async runJob(): Promise<string> {
    const host = await this.#addHost(this.object.metadata.name);
    const { command, env } = containerOf(this.object, host.name, this.around.objects, this.around.network);
    return host.run(command, { env }).finally(() => this.around.network.removeHost(host));
  }

  async start(): Promise<void> {
    const { spec, metadata } = this.object;
    const scaler = this.around.objects.find((other) => other.spec?.scaleTargetRef?.name === metadata.name);
    for (let count = 0; count < (spec.replicas ?? scaler?.spec.minReplicas); count++) await this.#addPod();
  }

  /** A Deployment adds a pod before it takes one away. A StatefulSet makes each anew, with the same name and volume. */
  async restart(): Promise<void> {
    const isStateful = this.object.kind === 'StatefulSet';
    for (const old of this.pods.slice()) {
      if (isStateful) await this.#removePod(old);
      const pod = await this.#addPod(isStateful ? old.host.name : undefined);
      await eventually(() => pod.ready, 120_000);
      await sleep(this.object.spec.minReadySeconds * 1000);
      if (!isStateful) await this.#removePod(old);
    }
  }

  async #addPod(name = `${this.object.metadata.name}-${this.#made}`): Promise<Pod> {
    const { objects, network, node } = this.around;
    const host = await this.#addHost(name);
    const pod = new Pod(host, containerOf(this.object, name, objects, network), node, () => this.#publishEndpoints());
    this.pods.push(pod);
    return pod;
  }

  async #removePod(pod: Pod): Promise<void> {
    const status = await pod.terminate();
    if (status !== 0) throw new Error(`${pod.host.name} did not stop cleanly (exit code ${status}).`);
    this.#earlierCrashes += pod.crashes;
    this.pods.splice(this.pods.indexOf(pod), 1);
    await this.around.network.removeHost(pod.host);
  }

  async #addHost(name: string): Promise<Host> {
    const { network, objects, groups } = this.around;
    const host = await network.addHost(name, `${this.#subnet}.${++this.#made}`);
    const policies = objects.filter(({ kind }) => kind === 'NetworkPolicy');
    await host.nft(firewallOf(this, policies, groups));
    return host;
  }

  #publishEndpoints(): void {
    const addresses = this.pods.filter(({ ready }) => ready).map(({ host }) => host.address);
    for (const { kind, namespace, metadata, spec } of this.around.objects) {
      if (kind === 'Service' && namespace === this.namespace && has(this.labels, { matchLabels: spec.selector }))
        this.around.network.name(`${metadata.name}.${namespace}.svc`, addresses);
    }
  }
}
