import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { CHART, render, valuesOf } from '../cluster/chart.ts';
import { describeWithPrograms } from '../support/requirements.ts';
import { startApiServer } from './api-server.ts';

const read = (path) => readFileSync(join(CHART, path), 'utf8');
const needs = parse(read('files/services.yaml'));

test('the chart lists the keys that each service reads', () => {
  const names = JSON.stringify(Object.keys(needs));
  const script = `for (const name of ${names}) console.log(String((await import('#apps/' + name)).service.keys ?? ''))`;
  const printed = execFileSync(process.execPath, ['--input-type=module', '--eval', script], { cwd: CHART });
  expect(String(printed)).toBe(
    Object.values(needs)
      .map(({ keys = [] }) => `${keys.join()}\n`)
      .join(''),
  );
});

test('the network paths that the chart opens are exactly those that the contracts permit', async () => {
  const { accessOf, allContracts, ownerOf } = await import('../../dist/libs/rpc/src/index.js');
  const permitted: string[] = (await allContracts()).flatMap((service) =>
    service.methods
      .map(accessOf)
      .flatMap(({ services, roles }) =>
        [...services, ...(roles.length > 0 ? ['gateway'] : [])].map((caller) => `${caller} → ${ownerOf(service)}`),
      ),
  );
  const opened: string[] = Object.entries(needs).flatMap(([caller, { calls }]) =>
    calls.map((callee) => `${caller} → ${callee}`),
  );
  expect(opened.toSorted()).toEqual(
    [...new Set(permitted)]
      .filter((path) => existsSync(join(CHART, '../../../apps', path.split(' ')[0], 'src/main.ts')))
      .toSorted(),
  );
});

describeWithPrograms(['helm'], 'the values', () => {
  test.each([
    ['config.dev.systems=x', /dev/],
    ['config.registry.dev=true', /dev/],
    ['url=http://mcp.example.com', /url/],
    ['fabrics.sales.replica=1', /replica/],
  ])('cannot say %s', (setting, cause) => {
    expect(() => render('mcpbus', valuesOf('example-values.yaml'), `--set=${setting}`)).toThrow(cause);
  });

  test('expose the gateway alone, by Ingress or by Gateway API', () => {
    const { objects } = render('mcpbus', valuesOf('example-values.yaml'), '--set=expose.httpRoute.enabled=true');
    const ofKind = (wanted) => objects.filter(({ kind }) => kind === wanted);
    const [front, ...others] = ofKind('Service').filter(({ spec }) => spec.clusterIP !== 'None');
    expect([front.spec.selector['app.kubernetes.io/component'], others]).toEqual(['gateway', []]);
    expect(ofKind('Ingress')[0].spec.rules[0].http.paths[0].backend.service.name).toBe(front.metadata.name);
    expect(ofKind('HTTPRoute')[0].spec.rules[0].backendRefs[0].name).toBe(front.metadata.name);
  });
});

describeWithPrograms(['helm', 'etcd', 'kube-apiserver', 'kubectl'], 'a real API server', () => {
  let server;
  beforeAll(async () => void (server = await startApiServer()));
  afterAll(() => server?.stop());

  // Warnings count, so a pod that the restricted Pod Security level would refuse fails here.
  const apply = (namespace, text) =>
    server.kubectl(
      ['apply', `--namespace=${namespace}`, '--dry-run=server', '--validate=strict', '--warnings-as-errors', '-f-'],
      text,
    );

  test.each([
    ['mcpbus', 'example-values.yaml'],
    ['support', 'team-values.yaml'],
  ])('accepts the release %s under strict validation', async (release, values) => {
    await server.kubectl(['create', 'namespace', release]);
    await server.kubectl(['label', 'namespace', release, 'pod-security.kubernetes.io/warn=restricted']);
    // cert-manager's resources are not known to a bare API server.
    const { text, objects } = render(release, valuesOf(values), '--set=tls.issuerRef=null');
    expect((await apply(release, text)).stdout.trim().split('\n')).toHaveLength(objects.length);
    await expect(apply(release, text.replace('minReadySeconds', 'minReadySecond'))).rejects.toThrow(/unknown field/);
    await expect(apply(release, text.replaceAll('runAsNonRoot: true', 'runAsNonRoot: false'))).rejects.toThrow(
      /PodSecurity/,
    );
  });
});

describeWithPrograms(['promtool'], 'the alerts', () => {
  test('fire when they should, and only then', () => {
    expect(
      execFileSync('promtool', ['test', 'rules', join(import.meta.dirname, 'alerts.test.yaml')]).toString(),
    ).toContain('SUCCESS');
  });
});

test('each alert has an entry in the runbook', () => {
  const alerts = parse(read('files/alerts.yaml')).groups[0].rules.map(({ alert }) => `### ${alert}`);
  expect(read('../../../docs/runbook.md').split('\n')).toEqual(expect.arrayContaining(alerts));
});
