import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { type CliResult, root, runCli } from './support/cli.ts';
import { eventually } from './support/eventually.ts';
import { type MockBackend, startMockBackend } from './support/mock-backend.ts';
import { type Stack, startStack } from './support/stack.ts';
import { temporaryFolder, writeFiles } from './support/temporary-folder.ts';

const page = readFileSync(join(root, 'docs/getting-started.md'), 'utf8');
const cwd = temporaryFolder();
let shop: MockBackend;
let notes: MockBackend;
let stack: Stack;

const withAddresses = (text: string) =>
  text.replace('http://127.0.0.1:9001', shop.url).replace('http://127.0.0.1:9002', notes.url);

function save(file: string): void {
  const [, yaml] = /```yaml\n(.*?)```/s.exec(page.slice(page.indexOf(`this as \`${file}\``)))!;
  writeFiles(cwd, { [file]: withAddresses(yaml) });
}

/** Runs the command of the page that begins with these words. */
async function run(start: string, id = ''): Promise<CliResult> {
  const [, command, file] = new RegExp(`^bin/mcpbus (${start}[^#>\n]*)(?:> (\\S+))?`, 'm').exec(page)!;
  const args = withAddresses(command)
    .trim()
    .replace(/\bID\b/, id)
    .split(' ');
  const result = await runCli(args, { cwd, env: { MCPBUS_DATA: stack.dataDir } });
  if (file) writeFiles(cwd, { [file]: result.stdout });
  return result;
}

const listed = (client: string) =>
  eventually(async () => (await stack.cli('tools', client, '--json')).json.length > 0, 60_000);

beforeAll(async () => {
  shop = await startMockBackend();
  notes = await startMockBackend(({ body }) => {
    const tools = [{ name: 'find', inputSchema: { type: 'object' }, annotations: { readOnlyHint: true } }];
    const about = { supportedVersions: ['2026-07-28'], capabilities: { tools: {} } };
    const { id, method } = JSON.parse(body || '{}');
    return { jsonrpc: '2.0', id, result: { resultType: 'complete', ...(method === 'tools/list' ? { tools } : about) } };
  });
  save('bus/orders.yaml');
  stack = await startStack({ dir: join(cwd, 'bus'), env: { MCPBUS_SECRET_SHOP_TOKEN: 'the-token' } });
});
afterAll(() => Promise.all([stack.stop(), shop.stop(), notes.stop()]));

test('your own API', async () => {
  expect(await run('check')).toMatchObject({ status: 0 });
  expect(await run('call shop-agent')).toMatchObject({ status: 0 });
  expect(shop.requests).toMatchObject([{ url: '/orders/1001', headers: { authorization: 'Bearer the-token' } }]);
});

test('your own MCP server', async () => {
  expect(await run('import mcp')).toMatchObject({ status: 0 });
  save('bus/notes-access.yaml');
  await listed('notes-agent');
  expect((await run('tools notes-agent')).stdout).toContain('notes_find');
});

test('import mcp writes --url into the Backend, and does not contact it', async () => {
  const { json } = await stack.cli('import', 'mcp', `${notes.url}/mcp`, '--url', `${shop.url}/later`, '--json');
  expect(json).toMatchObject([{ url: `${shop.url}/later` }, { call: { tool: 'find' } }]);
  expect(shop.requests.map(({ url }) => url)).not.toContain('/later');
});

test('an approval, and the questions of an auditor about it', async () => {
  save('bus/refunds.yaml');
  await listed('refund-agent');
  expect((await run('call refund-agent')).stderr).toContain('approval_required');
  const [request] = /^\w{8}-\S+/m.exec((await run('approvals list')).stdout)!;
  expect((await stack.cli('approvals', 'approve', request)).stderr).toContain('--group GROUP');
  expect(await run('approvals approve', request)).toMatchObject({ status: 0 });
  const [, decision] = /^allow, decision (\S+)/m.exec((await run('call refund-agent')).stderr)!;
  expect(shop.requests.filter(({ method }) => method === 'POST')).toMatchObject([{ body: '{"amount":500}' }]);

  expect((await run('access who-can')).stdout).toContain('refund-agent');
  await eventually(async () => (await run('audit query --capability')).stdout.includes(decision));
  expect((await run('explain', decision)).stdout).toContain('shop-refund');
  expect(await run('audit verify')).toMatchObject({ status: 0 });
});

test('a review', async () => {
  save('helpdesk/access.yaml');
  const [change] = /c-\w{10}/.exec((await run('apply')).stdout)!;
  expect(await run('call helpdesk-agent')).toMatchObject({ status: 1 });
  expect(await run('changes approve', change)).toMatchObject({ status: 0 });
  await listed('helpdesk-agent');
  expect(await run('call helpdesk-agent')).toMatchObject({ status: 0 });
});

test("every line of audit query --json has a call's members, also that of an action", async () => {
  const { json } = await stack.cli('audit', 'query', '--json', '--since', 'yesterday');
  expect(new Set(json.map(({ kind }) => kind))).toEqual(new Set(['call', 'action']));
  const members = ['decision', 'client', 'user', 'capability', 'outcome', 'correlation'];
  for (const record of json) expect(Object.keys(record)).toEqual(expect.arrayContaining(members));
});
