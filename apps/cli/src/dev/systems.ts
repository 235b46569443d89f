import { mkdir } from 'node:fs/promises';
import type { DataFolder } from '../data-folder.ts';
import { writePrivately } from './keys.ts';
import type { Project, Settings } from './project.ts';

/** What the module named by `dev.systems` is given. */
export interface SystemsContext {
  /** A folder of its own, kept across restarts. */
  readonly stateDir: string;
  readonly databaseUrl: string;
  /** The folder of documents. */
  readonly folder: string;
}

/** What its `start` gives back. */
export interface Systems {
  /** Fill in `${name}` in documents. */
  readonly values?: Record<string, string>;
  /** By domain, then by name. */
  readonly secrets?: Record<string, Record<string, string>>;
  /** Added to the configuration, such as the `processes` of stdio servers. */
  readonly settings?: Settings;
  stop?(): Promise<void>;
}

/** Starts the project's stand-ins for its backends, and hands their secrets to the fabrics. */
export async function startSystems(project: Project, data: DataFolder, databaseUrl: string): Promise<Systems> {
  if (!project.dev.systems) return {};
  const stateDir = data.state('systems');
  await mkdir(stateDir, { recursive: true, mode: 0o700 });
  const { start } = await import(project.moduleUrl(project.dev.systems));
  const systems: Systems = await start({ stateDir, databaseUrl, folder: project.folder } satisfies SystemsContext);
  for (const [domain, secrets] of Object.entries(systems.secrets ?? {})) {
    for (const [name, value] of Object.entries(secrets)) writePrivately(data.secrets(domain), name, value);
  }
  return systems;
}
