import { join } from 'node:path';
import { ApprovalService } from '#proto/ledger/v1/approvals';
import { ReportService } from '#proto/ledger/v1/reports';
import { ChangeService } from '#proto/registry/v1/changes';
import { root } from './support/cli.ts';
import { eventually } from './support/eventually.ts';
import { type Stack, startStack } from './support/stack.ts';

let stack: Stack;
beforeAll(async () => {
  stack = await startStack({ dir: join(root, 'examples/acme') });
});
afterAll(() => stack?.stop());

test('the demo leaves calls to approve, a change to review and an anomaly to look at', async () => {
  const { status, json } = await stack.cli('demo', '--seconds=1', '--json');
  expect(status).toBe(0);
  expect(json.map(({ outcome }) => outcome).join(' ')).toBe(
    'allow approval_required approval_required deny allow deny invalid deny not_found allow pending',
  );
  await eventually(async () => (await stack.api(ApprovalService).list({ status: 'pending' })).approvals.length === 3);
  await eventually(async () =>
    (await stack.api(ReportService).listAnomalies({})).anomalies.some(({ kind }) => kind === 'probing'),
  );
});

test('it can be run again, and still leaves one change waiting', async () => {
  expect(await stack.cli('demo', '--seconds=0')).toMatchObject({ status: 0 });
  expect((await stack.api(ChangeService).listChanges({ awaitingReview: true })).changes).toHaveLength(1);
});

test('it calls nothing unless the example’s clients are there', async () => {
  await stack.cli('revoke', 'client', 'contract-system');
  expect(await stack.cli('demo')).toMatchObject({
    status: 1,
    stdout: '',
    stderr: expect.stringContaining('needs the example company'),
  });
});
