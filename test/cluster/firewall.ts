import type { KubeObject } from './chart.ts';

type Labels = Record<string, string>;

/** Pods that network policies can select, and the range that their addresses come from. */
export interface PodGroup {
  readonly namespace: string;
  readonly labels: Labels;
  readonly range: string;
}

interface Peer {
  ipBlock?: { cidr: string };
  namespaceSelector?: { matchLabels: Labels };
  podSelector?: { matchLabels: Labels };
}
interface Rule {
  from?: Peer[];
  to?: Peer[];
  ports?: { port: number; protocol?: string }[];
}

/** Kubernetes lets a node reach its pods, whatever the policies say. */
export const NODE_ADDRESS = '10.20.0.1';

const DIRECTIONS = [
  { type: 'Ingress', hook: 'input', peers: 'from', address: 'saddr' },
  { type: 'Egress', hook: 'output', peers: 'to', address: 'daddr' },
] as const;

/** The nftables rules of a pod: open in a direction that no policy names, and otherwise what some policy allows. */
export function firewallOf(pod: PodGroup, policies: KubeObject[], groups: readonly PodGroup[]): string {
  const own = policies.filter(
    ({ namespace, spec }) => namespace === pod.namespace && has(pod.labels, spec.podSelector),
  );
  return DIRECTIONS.map(({ type, hook, peers, address }) => {
    const binding = own.filter(({ spec }) => spec.policyTypes.includes(type));
    const allowed = binding
      .flatMap(({ spec }): Rule[] => spec[type.toLowerCase()] ?? [])
      .flatMap((rule) => {
        const ranges = rule[peers]?.length ? rule[peers].flatMap(rangesOf) : ['0.0.0.0/0'];
        const ports = rule.ports?.map(({ port, protocol = 'TCP' }) => `${protocol.toLowerCase()} dport ${port}`);
        return ranges.flatMap((range) => (ports ?? ['']).map((port) => `ip ${address} ${range} ${port}`));
      });
    return binding.length === 0 ? '' : allowOnly(hook, [...allowed, `ip saddr ${NODE_ADDRESS}`]);
  }).join('\n');

  function rangesOf({ ipBlock, namespaceSelector, podSelector }: Peer): string[] {
    if (ipBlock) return [ipBlock.cidr];
    const inNamespace = ({ namespace }: PodGroup) =>
      namespaceSelector
        ? has({ 'kubernetes.io/metadata.name': namespace }, namespaceSelector)
        : namespace === pod.namespace;
    return groups.filter((group) => inNamespace(group) && has(group.labels, podSelector)).map(({ range }) => range);
  }
}

export function allowOnly(hook: 'input' | 'output', matches: string[]): string {
  const always = ['ct state established,related', hook === 'input' ? 'iif lo' : 'oif lo'];
  const rules = [...always, ...matches].map((match) => `${match} accept;`).join(' ');
  return `table inet firewall { chain ${hook} { type filter hook ${hook} priority 0; policy drop; ${rules} }; }`;
}

export function has(labels: Labels, selector: { matchLabels?: Labels } = {}): boolean {
  return Object.entries(selector.matchLabels ?? {}).every(([name, value]) => labels[name] === value);
}
