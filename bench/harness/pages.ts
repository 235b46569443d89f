import { spawnSync } from 'node:child_process';
import type { Stack } from '../../test/support/stack.ts';
import { visit, Visitors } from '../../test/support/visitors.ts';
import type { Bench } from './bench.ts';

/** How long the console takes from following a link to having drawn the page's answers. */
export async function timePages(bench: Bench, stack: Stack, title: string, paths: string[]): Promise<void> {
  const chromium = spawnSync('sh', ['-c', 'command -v chromium'], { encoding: 'utf8' }).stdout.trim();
  if (!chromium) return console.log(`\n${title}: skipped, because chromium is not installed.`);
  await using cleanup = new AsyncDisposableStack();
  const visitors = cleanup.adopt(await Visitors.start(stack, chromium), (started) => started.stop());
  const page = await visitors.signIn('auditor', 'role:all', 'approvals');
  const rows: string[][] = [];
  for (const path of paths) {
    const startedAt = performance.now();
    await visit(page, path);
    const ms = (performance.now() - startedAt).toFixed(0);
    const [problem] = await page.getByRole('alert').allInnerTexts();
    if (problem) throw new Error(`/console/${path} shows an error: ${problem}`);
    rows.push([path, String(await page.locator('tbody tr').count()), ms]);
  }
  bench.table(title, ['', 'rows', 'ms'], rows);
}
