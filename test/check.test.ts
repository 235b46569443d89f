import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseAllDocuments } from 'yaml';
import { root, runCli } from './support/cli.ts';
import { temporaryFolder } from './support/temporary-folder.ts';

const RETURNS = readFileSync(join(root, 'libs/gates/test/fixtures/returns.yaml'), 'utf8');
const check = (files: Record<string, string>, ...options: string[]) =>
  runCli(['check', '.', ...options], { cwd: temporaryFolder(files) });

test('a sound folder passes', async () => {
  expect(await check({ 'a.yaml': RETURNS })).toMatchObject({
    status: 0,
    stdout: 'Passed: 7 documents, 3 policy tests.\n',
  });
});

test('errors of form and of sense come in one run, without their echoes', async () => {
  const { status, stdout } = await check({
    'a.yaml': RETURNS.replace('health:', 'helth:').replace('rules: ', 'rule: '),
    'team/b.yaml': 'kind: Client\nname: b\nentitlements: [suport-write]',
  });
  expect(stdout.split('\n')).toEqual([
    'a.yaml:7: error (schema): helth: unknown key; did you mean "health"?',
    'a.yaml:67: error (schema): rule: unknown key; did you mean "rules"?',
    'team/b.yaml:3: error (schema): Client b: entitlements[0]: there is no Entitlement "suport-write"; did you mean "support-write"?',
    'Failed: 3 errors.',
    '',
  ]);
  expect(status).toBe(1);
});

test('findings are printed as JSON lines, or as annotations that no text can break out of', async () => {
  const files = { 'a,b.yaml': 'kind: Client\nname: b\nentitlements: []\n"100%\\n::stop": 1' };
  expect((await check(files, '--json')).json).toMatchObject([
    { severity: 'error', file: 'a,b.yaml', line: 4 },
    { passed: false },
  ]);
  expect((await check(files, '--github')).stdout).toMatch(
    /^::error file=a%2Cb.yaml,line=4,title=schema gate::100%25%0A::stop: unknown key/,
  );
});

test('references reach into an export of the other sources, and values are filled in', async () => {
  const files = {
    'client.yaml': 'kind: Client\nname: b\nentitlements: ["${held}"]',
    'production.yaml': 'held: support-write',
    'others.json': JSON.stringify(parseAllDocuments(RETURNS)),
  };
  const { status, stdout } = await check(files, '--values', 'production.yaml', '--against', 'others.json');
  expect({ status, stdout }).toEqual({ status: 0, stdout: 'Passed: 1 document, 0 policy tests.\n' });
});

test('a folder with no documents does not pass', async () => {
  expect(await check({})).toMatchObject({ status: 1, stderr: expect.stringContaining('no documents') });
});
