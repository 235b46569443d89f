import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { watch, type FSWatcher } from 'chokidar';
import { printError } from '../output.ts';
import type { Project } from './project.ts';

/** An editor or `git checkout` writes in several steps; this much quiet means that it is done. */
const QUIET_MS = 100;

/** The edits of a folder of documents, in bursts. None is missed while the one before is being handled. */
export class Edits implements AsyncDisposable {
  readonly #changed = new Set<string>();
  #lastAt = 0;

  private constructor(private readonly watcher: FSWatcher) {
    watcher.on('error', printError).on('all', (_event, path) => {
      this.#changed.add(path);
      this.#lastAt = performance.now();
    });
  }

  static async of(project: Project): Promise<Edits> {
    const watcher = watch(project.folder, {
      ignoreInitial: true,
      ignored: (path, stats) => !project.reads(path) || (stats?.isFile() === true && !/\.(ya?ml|json)$/i.test(path)),
    });
    const edits = new Edits(watcher);
    await new Promise<void>((resolve) => watcher.once('ready', resolve));
    return edits;
  }

  /** Gives the paths that changed in each burst. */
  async *[Symbol.asyncIterator](): AsyncGenerator<string[]> {
    for (;;) {
      if (this.#changed.size === 0) await once(this.watcher, 'all').catch(() => {});
      while (performance.now() - this.#lastAt < QUIET_MS) await sleep(QUIET_MS);
      const paths = [...this.#changed];
      this.#changed.clear();
      yield paths;
    }
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.watcher.close();
  }
}
