import { AuditService } from '#proto/ledger/v1/audit';
import { SECRETS } from '../cluster/container.ts';
import { whyNoNetwork } from '../cluster/network.ts';
import { POSTGRES_ADDRESS } from '../cluster/postgres.ts';
import { Agent } from '../support/agent.ts';
import { eventually } from '../support/eventually.ts';
import { describeUnless } from './describe-unless.ts';
import { acceptanceTests } from './acceptance.ts';
import { acmeCluster, startAcme, SYSTEMS } from './acme.ts';
import { doctorTests } from './doctor.ts';
import { telemetryTests } from './telemetry.ts';

describeUnless(whyNoNetwork(), 'the chart, run in network namespaces', () => {
  const cluster = acmeCluster();
  beforeAll(() => startAcme(cluster), 400_000);
  afterAll(() => cluster[Symbol.asyncDispose]());

  const hostOf = (workload) => cluster.workload(workload).pods[0].host;
  const agent = (client) => new Agent(`${cluster.url}/mcp`, cluster.mint.agent(client));

  async function reachableFrom(from) {
    const targets = [
      ...cluster.workloads.flatMap(({ name, ports }) => ports.map((port) => [name, hostOf(name).address, port])),
      ...Object.entries(SYSTEMS).map(([domain, address]) => [`${domain}-systems`, address, 9001]),
      ['postgres', POSTGRES_ADDRESS, 5432],
    ].filter(([, address]) => address !== from.address);
    const reached = await Promise.all(targets.map(([, address, port]) => from.reaches(address, port)));
    return targets.flatMap(([name, , port], at) => (reached[at] ? [`${name}:${port}`] : [])).toSorted();
  }

  acceptanceTests(() => ({
    url: cluster.url,
    mint: cluster.mint,
    reachable: () => reachableFrom(cluster.ingress),
    askErp: async (token) => {
      const url = `http://${SYSTEMS.support}:9001/orders/1001`;
      return (await hostOf('fabric-support').get(url, { authorization: `Bearer ${token}` })).status;
    },
  }));

  test('a fabric reaches its own backends, and neither the backends nor the fabric of another domain', async () => {
    const core = ['ledger:7443', 'orchestrator:7443', 'pdp:7443', 'registry:7443'];
    const [sales, support] = await Promise.all(
      ['fabric-sales', 'fabric-support'].map((one) => reachableFrom(hostOf(one))),
    );
    expect(sales).toEqual([...core, 'postgres:5432', 'sales-systems:9001'].toSorted());
    expect(support).toEqual([...core, 'support-systems:9001']);
  });

  test('the gateway reaches no backend and no database, and a host that is no ingress reaches nothing', async () => {
    const stranger = await cluster.network.addHost('stranger', '10.20.9.1');
    const [fromGateway, fromStranger] = await Promise.all([reachableFrom(hostOf('gateway')), reachableFrom(stranger)]);
    expect(fromGateway.filter((target) => !target.endsWith(':7443'))).toEqual([]);
    expect(fromStranger).toEqual([]);
  });

  test('each role that migrate makes reads its own schema and no other, and migrating again is harmless', async () => {
    expect(await cluster.migration.runJob()).toContain('ledger: schema ledger is up to date');
    const roles = ['entitlements', 'fabric-sales', 'ledger', 'registry'];
    for (const role of roles) {
      const url = cluster.read(`${SECRETS}/database/${role}`);
      const read = (owner) =>
        cluster.postgres.tool(['psql', '-XAt', url, `--command=TABLE ${owner.replace('-', '_')}.migrations`]);
      expect(await read(role)).toMatch(/^0001/);
      for (const other of roles.filter((one) => one !== role))
        await expect(read(other)).rejects.toThrow(/permission denied for schema/);
    }
  });

  test('a journey acts through the ingress, as the orchestrator reaches no fabric and no backend', async () => {
    expect(await reachableFrom(hostOf('orchestrator'))).toEqual(['ledger:7443', 'offerings:7443', 'postgres:5432']);
    expect(await cluster.cli('journeys', 'start', 'renewal', '--subject=C-1001')).toMatchObject({ status: 0 });
    const audit = await cluster.api(AuditService);
    const filter = { client: 'renewal-agent', outcome: 'approval_required' };
    await eventually(async () => expect((await audit.query({ filter })).recordsJson).not.toEqual([]));
  });

  describe('telemetry', () => telemetryTests(cluster));
  describe('doctor', () => doctorTests(cluster));

  test('running services follow a rotation of every certificate, and of the authority', async () => {
    await cluster.issueSecrets();
    // The new PDP knows only the new authority, and both calls and is called by services that were not restarted.
    await cluster.workload('pdp').pods[0].kill();
    await cluster.untilReady();
    const call = () => agent('support-agent').call('create_return', { order_id: '1002', reason: 'Bent.' });
    await eventually(async () => expect((await call()).outcome).toBe('approval_required'));
    expect(cluster.pods.filter(({ crashes }) => crashes > 0)).toEqual([]);
  });
});
