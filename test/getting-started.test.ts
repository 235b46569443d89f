import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { root } from './support/cli.ts';
import { startMockBackend } from './support/mock-backend.ts';
import { startStack } from './support/stack.ts';

const page = readFileSync(join(root, 'docs/getting-started.md'), 'utf8');

test('the documents and the call on the page work as they are printed', async () => {
  const backend = await startMockBackend();
  const documents = /```yaml\n(.*?)```/s.exec(page)![1].replace('http://127.0.0.1:9001', backend.url);
  const stack = await startStack({ documents, env: { MCPBUS_SECRET_SHOP_TOKEN: 'the-token' } });
  try {
    const command = /^bin\/mcpbus (call shop-agent .*)$/m.exec(page)![1];
    expect(await stack.cli(...command.split(' '))).toMatchObject({ status: 0 });
    expect(backend.requests).toMatchObject([{ url: '/orders/1001', headers: { authorization: 'Bearer the-token' } }]);
  } finally {
    await Promise.all([stack.stop(), backend.stop()]);
  }
});
