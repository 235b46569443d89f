import { readFile } from 'node:fs/promises';

/** The token in a variable, or in the file that `<variable>_FILE` names, which a platform may rotate. */
export async function givenToken(variable: string): Promise<string | undefined> {
  const file = process.env[`${variable}_FILE`];
  return (file ? await readFile(file, 'utf8') : process.env[variable])?.trim() || undefined;
}
