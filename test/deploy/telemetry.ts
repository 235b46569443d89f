import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { CHART } from '../cluster/chart.ts';
import type { Cluster } from '../cluster/cluster.ts';
import { SECRETS } from '../cluster/container.ts';
import { Agent } from '../support/agent.ts';
import { eventually } from '../support/eventually.ts';

const attributesOf = ({ attributes = [] }: any) =>
  Object.fromEntries(attributes.map(({ key, value }) => [key, Object.values(value)[0]]));

export function telemetryTests(cluster: Cluster): void {
  const received: Record<string, string[]> = { '/v1/traces': [], '/v1/metrics': [] };
  const collector = createServer((request, response) => {
    void text(request).then(
      (body) => received[request.url!].push(body) && response.end('{}'),
      () => {},
    );
  });
  beforeAll(async () => void collector.listen(await cluster.monitoring.listen(4318)));
  afterAll(() => collector.close().closeAllConnections());

  const spans = () =>
    received['/v1/traces']
      .flatMap((body) => JSON.parse(body).resourceSpans)
      .flatMap(({ resource, scopeSpans }) =>
        scopeSpans
          .flatMap(({ spans }) => spans)
          .map((span) => ({ ...span, service: attributesOf(resource)['service.name'] })),
      );

  test("a write is one connected trace under the agent's span, with no secret in it", async () => {
    const [traceId, agentSpan] = [randomBytes(16).toString('hex'), randomBytes(8).toString('hex')];
    const token = await cluster.mint.agent('support-agent');
    const args = { order_id: '1001', reason: 'The card 4111-1111 was charged twice.' };
    const meta = { traceparent: `00-${traceId}-${agentSpan}-01` };
    const { decision } = await new Agent(`${cluster.url}/mcp`, token).call('create_return', args, { meta });
    expect(decision.outcome).toBe('allow');

    const paths = () => {
      const own = new Map(
        spans()
          .filter((span) => span.traceId === traceId)
          .map((span) => [span.spanId, span]),
      );
      const pathTo = (id) =>
        id === agentSpan
          ? 'agent'
          : own.has(id)
            ? `${pathTo(own.get(id).parentSpanId)} > ${own.get(id).name.replace(/^mcpbus\.\w+\.v1\./, '')}`
            : 'lost';
      return [...own.keys()].map(pathTo);
    };
    const call = 'agent > tools/call create_return';
    await eventually(() => {
      expect(paths()).toEqual(
        expect.arrayContaining([
          expect.stringMatching(`^${call} > PdpService/Decide > FabricService/\\w+ > rest erp.order.value$`),
          `${call} > PdpService/Decide > LedgerService/Admit`,
          expect.stringMatching(`^${call} > FabricService/\\w+ > rest erp.return.create$`),
        ]),
      );
      expect(paths().filter((path) => !path.startsWith(call))).toEqual([]);
    });
    expect(attributesOf(spans().find(({ parentSpanId }) => parentSpanId === agentSpan))).toMatchObject({
      'mcp.method.name': 'tools/call',
      'gen_ai.tool.name': 'create_return',
      'mcpbus.decision.id': decision.id,
      'mcpbus.correlation.id': expect.any(String),
    });

    await eventually(() => received['/v1/metrics'].join().includes('mcp.server.operation.duration'));
    const emitted = Object.values(received).flat().join() + cluster.logs();
    const files = [
      'fabric-support/secrets/erp-token',
      'pdp/keys/permit-key',
      'postgres/ledger',
      'gateway/keys/client-secret',
    ];
    const secrets = [token.split('.')[2], '4111-1111', ...files.map((file) => cluster.read(`${SECRETS}/${file}`))];
    expect(secrets.filter((secret) => emitted.includes(secret))).toEqual([]);
  });

  test('every metric and label that the alerts and the dashboard name is exported', async () => {
    const caller = new Agent(`${cluster.url}/mcp`, cluster.mint.agent('support-reader'));
    expect((await new Agent(caller.url, 'no token').call('find_order')).status).toBe(401);
    await caller.call('find_order', { order_id: '1001' });

    const scrapes = cluster.pods.map(({ host }) => cluster.monitoring.get(`http://${host.address}:9464/metrics`));
    const exported = (await Promise.all(scrapes)).map(({ body }) => body).join('');
    const queries = ['alerts.yaml', 'dashboard.json']
      .map((file) => readFileSync(`${CHART}/files/${file}`, 'utf8'))
      .join();
    const names = [...new Set(queries.match(/\bmcp(bus)?_[a-z_]+/g))];
    expect(names.length).toBeGreaterThan(12);
    expect(names.filter((name) => !new RegExp(`^${name}[{ ]|[{,]${name}=`, 'm').test(exported))).toEqual([]);
    expect(exported).toMatch(/^mcpbus_backend_duration_count\{backend="erp",outcome="allow"/m);
  });
}
