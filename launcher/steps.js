import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readlinkSync, rmSync, symlinkSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

export function say(text) {
  console.error(`mcpbus: ${text}`);
}

export function foldersOnPathWith(program) {
  return process.env.PATH.split(delimiter).filter((folder) => folder && existsSync(join(folder, program)));
}

/** Runs a command, and shows its output only if it fails. */
export function run([program, ...args], options = {}) {
  const { status, error, stdout, stderr } = spawnSync(program, args, {
    encoding: 'utf8',
    maxBuffer: Infinity,
    // Inside `npm install --global` or `npm pack --dry-run`, those flags would reach the npm that we run.
    env: { ...process.env, npm_config_global: 'false', npm_config_dry_run: 'false' },
    ...options,
  });
  if (status !== 0) throw new Error(`${program} ${args.join(' ')} failed:\n${error?.message ?? stdout + stderr}`);
}

/** Does `work` while no other launcher does. The lock is a link to its holder's process id. */
export async function exclusively(lock, work) {
  mkdirSync(dirname(lock), { recursive: true });
  for (let told = false; !tryLock(lock); told = true) {
    if (!told) say(`waiting for another set-up, which holds ${lock}`);
    await sleep(250);
  }
  try {
    return work();
  } finally {
    rmSync(lock, { force: true });
  }
}

function tryLock(lock) {
  try {
    process.kill(Number(readlinkSync(lock)), 0);
    return false;
  } catch ({ code }) {
    if (code === 'ESRCH') rmSync(lock, { force: true });
  }
  try {
    symlinkSync(String(process.pid), lock);
    return true;
  } catch (error) {
    if (error.code === 'EEXIST') return false;
    throw error;
  }
}
