import { DBOS } from '@dbos-inc/dbos-sdk';
import { parseJson } from '#json';

/** A step of a workflow: once it has ended, a replica that resumes is given its result. As text, to keep every digit. */
export async function durably<T>(name: string, work: () => Promise<T>): Promise<T> {
  return parseJson(await DBOS.runStep(async () => JSON.stringify((await work()) ?? null), { name })) as T;
}
