import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** Gives the run one folder for temporary files, which goes when the run ends. */
export default function setUp() {
  const folder = mkdtempSync(join(tmpdir(), 'mcpbus-test-'));
  process.env.MCPBUS_TEST_TMP = folder;
  process.on('exit', () => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
}
