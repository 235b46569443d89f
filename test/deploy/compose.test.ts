import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { minterOf } from '../../apps/cli/src/dev/identity-provider/mint.ts';
import { root } from '../support/cli.ts';
import { describeWithPrograms } from '../support/requirements.ts';
import { acceptanceTests } from './acceptance.ts';
import { describeUnless } from './describe-unless.ts';

describeWithPrograms(['docker-compose'], 'the compose file', () => {
  let config;
  beforeAll(() => {
    config = JSON.parse(execFileSync('docker-compose', ['config', '--format=json'], { cwd: root, encoding: 'utf8' }));
  });
  const services = () => Object.entries<any>(config.services);

  test('publishes only the gateway and its identity provider, on loopback', () => {
    const published = services().flatMap(([name, { ports = [] }]) =>
      ports.map((port) => [name, port.host_ip, port.target]),
    );
    expect(published).toEqual([
      ['gateway', '127.0.0.1', 8080],
      ['gateway', '127.0.0.1', 7801],
    ]);
  });

  test("gives only the gateway a way out, and only a domain's fabric a way to its systems", () => {
    const on = (network) => services().flatMap(([name, { networks = {} }]) => (network in networks ? [name] : []));
    expect(
      Object.keys(config.networks)
        .filter((name) => !config.networks[name].internal)
        .flatMap(on),
    ).toEqual(['gateway']);
    expect(on('finance')).toEqual(['fabric-finance', 'finance-systems']);
  });

  test('runs only scripts that the build makes', () => {
    const scripts = services().flatMap(([, { command }]) => command?.filter((word) => word.startsWith('dist/')) ?? []);
    expect(scripts.length).toBeGreaterThan(12);
    expect(scripts.filter((script) => !existsSync(join(root, script)))).toEqual([]);
  });
});

const hasEngine = spawnSync('docker', ['info'], { timeout: 20_000 }).status === 0;

describeUnless(hasEngine ? undefined : 'no Docker engine answers', 'the compose stack', () => {
  const project = `mcpbus-test-${process.pid}`;
  const LISTENERS = {
    7443: [
      'gateway',
      'pdp',
      'registry',
      'entitlements',
      'ledger',
      'offerings',
      'orchestrator',
      'fabric-sales',
      'fabric-finance',
      'fabric-support',
    ],
    8080: ['gateway'],
    5432: ['postgres', 'warehouse'],
    9001: ['sales-systems', 'finance-systems', 'support-systems'],
  };
  let stack, outsider, mint;
  const container = (service) => stack.getContainer(`${service}-1`);

  beforeAll(async () => {
    const { DockerComposeEnvironment, GenericContainer, Wait } = await import('testcontainers');
    const environment = new DockerComposeEnvironment(root, 'docker-compose.yml').withProjectName(project).withBuild();
    for (const job of ['set-up', 'migrate', 'publish'])
      environment.withWaitStrategy(`${job}-1`, Wait.forOneShotStartup());
    stack = await environment
      .withDefaultWaitStrategy(Wait.forSuccessfulCommand('true'))
      .withStartupTimeout(300_000)
      .up();
    outsider = await new GenericContainer('mcpbus')
      .withNetworkMode(`${project}_edge`)
      .withCommand(['sleep', 'infinity'])
      .start();
    const { stdout } = await container('identity-provider').exec([
      'cat',
      '/var/lib/mcpbus/identity-provider/state.json',
    ]);
    mint = await minterOf(JSON.parse(stdout));
  }, 1_800_000);

  afterAll(async () => {
    await outsider?.stop();
    await stack?.down({ removeVolumes: true });
  });

  async function reaches(service, port) {
    const addresses = container(service)
      .getNetworkNames()
      .map((network) => container(service).getIpAddress(network));
    const tries = addresses.map((address) =>
      outsider.exec(['timeout', '2', 'bash', '-c', `: </dev/tcp/${address}/${port}`]),
    );
    return (await Promise.all(tries)).some(({ exitCode }) => exitCode === 0) ? [`${service}:${port}`] : [];
  }

  acceptanceTests(() => ({
    url: 'http://127.0.0.1:7800',
    mint,
    reachable: async () => {
      const probes = Object.entries(LISTENERS).flatMap(([port, services]) => services.map((one) => reaches(one, port)));
      return (await Promise.all(probes)).flat();
    },
    askErp: async (token) => {
      const ask = `fetch('http://support-systems:9001/orders/1001', { headers: { authorization: 'Bearer ${token}' } })`;
      return Number(
        (
          await container('fabric-support').exec([
            'node',
            '-e',
            `${ask}.then(({ status }) => console.log(String(status)))`,
          ])
        ).stdout,
      );
    },
  }));
});
