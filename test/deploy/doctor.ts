import { cpSync } from 'node:fs';
import type { Cluster } from '../cluster/cluster.ts';
import { SECRETS } from '../cluster/container.ts';

export function doctorTests(cluster: Cluster): void {
  /** A failed run is an error that quotes its output. */
  const doctorIn = (workload: string, env = {}) =>
    cluster.workload(workload).pods[0].exec(['node', 'dist/apps/cli/src/main.js', 'doctor'], env);

  test("in a service's container, passes what is sound, and warns of a database with no standby", async () => {
    const [gateway, ledger] = await Promise.all([doctorIn('gateway'), doctorIn('ledger')]);
    expect(gateway).toMatch(
      /^ok +certificate: names gateway.*\nok +issuer https:\/\/login.example.com.*\nok +clock of/,
    );
    expect(ledger).toMatch(/^warning +database: has no synchronous standby.*\n +Set synchronous_standby_names/m);
  });

  test('names a foreign authority, a wrong password, an untrusted issuer and a clock that is off', async () => {
    const mixed = `${SECRETS}/mixed`;
    cpSync(cluster.network.outside(`${SECRETS}/ledger/tls`), cluster.network.outside(mixed), { recursive: true });
    cpSync(cluster.network.outside(`${SECRETS}/pdp/tls/tls.crt`), cluster.network.outside(`${mixed}/ca.crt`));
    const DATABASE_URL = cluster.read(`${SECRETS}/database/ledger`).replace('@', 'x@');
    const NODE_OPTIONS = '--import=data:text/javascript,Date.now=(now=>()=>now()+6e4)(Date.now)';
    const [ledger, gateway, late] = await Promise.all(
      [
        doctorIn('ledger', { MCPBUS_TLS_DIR: mixed, DATABASE_URL }),
        doctorIn('gateway', { NODE_EXTRA_CA_CERTS: '' }),
        doctorIn('registry', { NODE_OPTIONS }),
      ].map((run) =>
        run.then(
          () => 'passed',
          ({ message }) => message,
        ),
      ),
    );
    expect(ledger).toMatch(
      /failed +certificate: is not signed by an authority[^]*failed +database: password authentication failed/,
    );
    expect(gateway).toMatch(/failed +issuer https:\/\/login.example.com: unable to verify/);
    expect(late).toMatch(/failed +clock of the database: \d+ seconds from/);
  });
}
