import { execFile } from 'node:child_process';
import { promisify } from 'node:util';

export interface Commit {
  commit: string;
  commitAuthor: string;
  message: string;
}

/** The last commit that touched a folder, if it is in git. A merge is passed over, since its author wrote nothing. */
export async function lastCommit(dir: string): Promise<Commit> {
  const args = ['log', '-1', '--no-merges', '--format=%H%n%an <%ae>%n%s', '--', '.'];
  const { stdout } = await promisify(execFile)('git', args, { cwd: dir }).catch(() => ({ stdout: '' }));
  const [commit = '', commitAuthor = '', message = ''] = stdout.split('\n');
  return { commit, commitAuthor, message };
}
