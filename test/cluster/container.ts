import { existsSync, mkdirSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import type { KubeObject } from './chart.ts';
import { FILES, type Network } from './network.ts';
import type { Container } from './pod.ts';

/** Where `examples/compose/set-up.ts` puts what Secrets would hold. */
export const SECRETS = `${FILES}/secrets`;

/** The container of a workload as a process. With no image to mount into, paths are pointed at the volumes' folders. */
export function containerOf(workload: KubeObject, podName: string, objects: KubeObject[], network: Network): Container {
  const { containers, volumes, terminationGracePeriodSeconds = 30 } = workload.spec.template.spec;
  const [{ command, env = [], volumeMounts, ports = [], readinessProbe = {}, lifecycle }] = containers;
  const mounts: [string, string][] = volumeMounts.map(({ name, mountPath }: any) => [
    mountPath,
    folderOf(volumes.find((volume: any) => volume.name === name) ?? { name }),
  ]);
  const { httpGet, periodSeconds, timeoutSeconds, failureThreshold = 3 } = readinessProbe;
  return {
    command: command.map(relocated),
    env: Object.fromEntries(env.flatMap(variable)),
    log: openSync(network.outside(`${FILES}/logs/${podName}`), 'a'),
    probe: {
      port: ports.find(({ name }: any) => name === httpGet.port)?.containerPort,
      path: httpGet?.path,
      timeoutMs: timeoutSeconds * 1000,
      periodMs: periodSeconds * 1000,
      failures: failureThreshold,
    },
    preStopMs: (lifecycle?.preStop.sleep.seconds ?? 0) * 1000,
    graceMs: terminationGracePeriodSeconds * 1000,
  };

  function relocated(value: string): string {
    const [mountPath, folder] = mounts.find(([path]) => `${value}/`.startsWith(`${path}/`)) ?? ['', ''];
    return folder + value.slice(mountPath.length);
  }

  function variable({ name, value, valueFrom }: any): [string, string][] {
    if (!valueFrom) return [[name, relocated(value)]];
    const { name: secret, key, optional } = valueFrom.secretKeyRef;
    const file = network.outside(`${secretFolder(secret)}/${key}`);
    return optional && !existsSync(file) ? [] : [[name, readFileSync(file, 'utf8')]];
  }

  function folderOf({ name, secret, configMap }: any): string {
    if (secret) return secretFolder(secret.secretName);
    const folder = `${FILES}/volumes/${podName}/${name}`;
    mkdirSync(network.outside(folder), { recursive: true });
    const source = objects.find(({ kind, metadata }) => kind === 'ConfigMap' && metadata.name === configMap?.name);
    for (const [file, text] of Object.entries(source?.data ?? {})) {
      writeFileSync(network.outside(`${folder}/${file}`), text);
    }
    return folder;
  }
}

/** `mcpbus-fabric-sales-tls` is in `fabric-sales/tls`, and `mcpbus-database` in `database`. */
function secretFolder(name: string): string {
  return `${SECRETS}/${name.replace(/^[a-z]+-/, '').replace(/-(tls|keys|secrets)$/, '/$1')}`;
}
