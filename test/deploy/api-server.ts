import { execFile, spawn } from 'node:child_process';
import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { promisify } from 'node:util';
import { freePort } from '../../apps/cli/src/dev/free-port.ts';
import { eventually } from '../support/eventually.ts';
import { temporaryFolder } from '../support/temporary-folder.ts';

/** A real Kubernetes API server on loopback, with no node behind it. */
export async function startApiServer() {
  const token = randomUUID();
  const key = generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey.export({ type: 'sec1', format: 'pem' });
  const dir = temporaryFolder({ key, tokens: `${token},admin,admin,system:masters\n` });
  const [etcd, peer, port] = [
    `http://127.0.0.1:${await freePort()}`,
    `http://127.0.0.1:${await freePort()}`,
    await freePort(),
  ];
  const start = (program, flags) =>
    spawn(
      program,
      Object.entries(flags).map(([name, value]) => `--${name}=${String(value)}`),
      { stdio: 'ignore' },
    );
  const children = [
    start('etcd', {
      'data-dir': `${dir}/etcd`,
      'listen-client-urls': etcd,
      'advertise-client-urls': etcd,
      'listen-peer-urls': peer,
    }),
    start('kube-apiserver', {
      'etcd-servers': etcd,
      'cert-dir': dir,
      'bind-address': '127.0.0.1',
      'advertise-address': '127.0.0.1',
      'endpoint-reconciler-type': 'none',
      'secure-port': port,
      'token-auth-file': `${dir}/tokens`,
      'service-account-issuer': 'https://kubernetes.default.svc',
      'service-account-key-file': `${dir}/key`,
      'service-account-signing-key-file': `${dir}/key`,
      'service-cluster-ip-range': '10.96.0.0/24',
    }),
  ];

  function kubectl(args, input = '') {
    const login = [
      `--server=https://127.0.0.1:${port}`,
      `--token=${token}`,
      `--certificate-authority=${dir}/apiserver.crt`,
    ];
    const running = promisify(execFile)('kubectl', [
      ...login,
      '--tls-server-name=kubernetes',
      `--cache-dir=${dir}/cache`,
      ...args,
    ]);
    running.child.stdin.on('error', () => {}).end(input);
    return running;
  }
  const stop = () => Promise.all(children.filter((child) => child.kill('SIGKILL')).map((child) => once(child, 'exit')));

  await eventually(() => kubectl(['get', '--raw=/readyz']), 100_000).catch(async (error) => {
    await stop();
    throw error;
  });
  return { kubectl, stop };
}
