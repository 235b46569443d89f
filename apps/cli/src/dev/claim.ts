import { once } from 'node:events';
import { chmod, mkdir, mkdtemp, readdir, readlink, rm, symlink, writeFile } from 'node:fs/promises';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isRunning, lastStack, type DataFolder } from '../data-folder.ts';

/** The sole use of a data folder, and a private temporary folder for as long as that lasts. */
export interface Claim extends AsyncDisposable {
  readonly runFolder: string;
}

const RUN_FOLDER_PREFIX = 'mcpbus-run-';
const LEFTOVERS_GRACE_MS = 5000;

/** The claim is a link to a socket that we listen on, so one that a killed run left behind is seen to be dead. */
export async function claim(data: DataFolder): Promise<Claim> {
  await createPrivately(data.root);
  await using undo = new AsyncDisposableStack();
  // The path of a socket may have about a hundred characters.
  const runFolder = await mkdtemp(join(tmpdir().length > 12 ? '/tmp' : tmpdir(), RUN_FOLDER_PREFIX));
  undo.defer(() => rm(runFolder, { recursive: true, force: true }));
  await once(undo.use(createServer((socket) => socket.destroy())).listen(join(runFolder, 'claim.sock')), 'listening');

  while (!(await link(runFolder, data.run))) await takeOver(data);
  undo.defer(() => rm(data.run, { force: true }));
  undo.defer(() => rm(data.stackFile, { force: true }));
  const release = undo.move();
  return { runFolder, [Symbol.asyncDispose]: () => release.disposeAsync() };
}

/** A folder that holds other things too keeps its mode; what we put in it is private anyway. */
async function createPrivately(root: string): Promise<void> {
  await mkdir(root, { recursive: true, mode: 0o700 });
  if ((await readdir(root)).some((entry) => !['secrets', 'keys'].includes(entry))) return;
  await chmod(root, 0o700);
  await writeFile(join(root, '.gitignore'), '*\n');
}

async function link(target: string, path: string): Promise<boolean> {
  try {
    await symlink(target, path);
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EEXIST') return false;
    throw error;
  }
}

async function takeOver(data: DataFolder): Promise<void> {
  const theirs = await readlink(data.run).catch(() => '');
  const stack = await lastStack(data);
  if (!basename(theirs).startsWith(RUN_FOLDER_PREFIX)) {
    throw new Error(`${data.run} is in the way. Move it, or set MCPBUS_DATA to another folder.`);
  }
  if (await answers(join(theirs, 'claim.sock'))) {
    const where = stack ? ` (process ${stack.pid}, at ${stack.url})` : '';
    throw new Error(
      `Another "mcpbus dev" is using ${data.root}${where}. Stop it, or set MCPBUS_DATA to another folder.`,
    );
  }
  // The services of a killed run stop by themselves, and hold their ports and spools until they have.
  const deadline = Date.now() + LEFTOVERS_GRACE_MS;
  while (Object.values(stack?.processes ?? {}).some(isRunning) && Date.now() < deadline) await sleep(50);
  if ((await readlink(data.run).catch(() => '')) !== theirs) return;
  for (const path of [data.stackFile, data.run, theirs]) await rm(path, { recursive: true, force: true });
}

function answers(path: string): Promise<boolean> {
  const socket = connect(path);
  return once(socket, 'connect')
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}
