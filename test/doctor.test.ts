import { eventually } from './support/eventually.ts';
import { startMockBackend } from './support/mock-backend.ts';
import { startStack } from './support/stack.ts';

test('doctor passes a sound bus, and names a backend that is down, with its owner', async () => {
  const backend = await startMockBackend();
  const stack = await startStack({
    config: { fabric: { probeEvery: '1s' } },
    documents: [
      { kind: 'Backend', name: 'erp', domain: 'support', owner: 'erp@example.com', type: 'rest', url: backend.url },
    ],
  });
  try {
    const findings = await eventually(async () => {
      const { status, json } = await stack.cli('doctor', '--json');
      return status === 0 && json;
    });
    expect(findings.map(({ check }) => check)).toEqual(
      expect.arrayContaining(['gateway', 'clock of the gateway', `issuer ${stack.issuer}`, 'ledger', 'backend erp']),
    );
    await backend.stop();
    const { stdout } = await eventually(async () => {
      const result = await stack.cli('doctor');
      return result.status === 1 && result;
    }, 90_000);
    expect(stdout).toMatch(/^failed +backend erp: .+\n +Check .* the support fabric, then ask erp@example.com/m);
  } finally {
    await stack.stop();
  }
});
