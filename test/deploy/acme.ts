import { valuesOf } from '../cluster/chart.ts';
import { Cluster, script } from '../cluster/cluster.ts';
import { SECRETS } from '../cluster/container.ts';
import { POSTGRES_ADDRESS } from '../cluster/postgres.ts';

/** In the ranges that the chart's example values give these domains. */
export const SYSTEMS = { sales: '10.20.1.1', finance: '10.20.2.1', support: '10.20.3.1' };

const QUICK_JSON_EXPORT = {
  OTEL_EXPORTER_OTLP_PROTOCOL: 'http/json',
  OTEL_BSP_SCHEDULE_DELAY: '200',
  OTEL_METRIC_EXPORT_INTERVAL: '5000',
  OTEL_METRIC_EXPORT_TIMEOUT: '5000',
};

/** The chart's two example releases, with one replica of each service, adapted to the example company's systems. */
export function acmeCluster(): Cluster {
  const [mcpbus, support] = [valuesOf('example-values.yaml'), valuesOf('team-values.yaml')];
  for (const values of [mcpbus, support]) {
    values.defaults = { replicas: 1 };
    values.telemetry = { ...mcpbus.telemetry, sampleRatio: 0 };
    values.defaults.env = Object.entries(QUICK_JSON_EXPORT).map(([name, value]) => ({ name, value }));
    for (const [domain, fabric] of Object.entries<any>(values.fabrics)) {
      fabric.secrets = `acme-fabric-${domain}-secrets`;
      fabric.egress[0].ports = [{ port: 9001 }, { port: 9002 }];
    }
  }
  mcpbus.fabrics.finance.command = ['node', 'dist/examples/acme/finance/fabric/main.js'];
  const mailer = { command: 'node', args: ['dist/examples/acme/systems/mailer.js', '/run/outbox'], domain: 'support' };
  support.config = { processes: { mailer } };
  return new Cluster({ releases: { mcpbus, support } });
}

export async function startAcme(cluster: Cluster): Promise<void> {
  await cluster.prepare();
  const passwordFile = `${SECRETS}/warehouse/password`;
  await cluster.postgres.sql(
    `CREATE ROLE warehouse LOGIN PASSWORD '${cluster.read(passwordFile)}'`,
    'CREATE DATABASE warehouse OWNER warehouse',
  );
  cluster.network.name('warehouse', [POSTGRES_ADDRESS]);
  const systems = Object.entries(SYSTEMS).map(async ([domain, address]) => {
    const own = `${SECRETS}/fabric-${domain}`;
    const host = await cluster.addSystem(`${domain}-systems`, address);
    const env = { WAREHOUSE_PASSWORD_FILE: passwordFile };
    await host.serve(script('systems', domain, `${own}/secrets`, `${own}/state`), { env });
  });
  await Promise.all([...systems, cluster.start()]);
  await cluster.publish();
}
