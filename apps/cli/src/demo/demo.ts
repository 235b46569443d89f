import { randomInt } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { GlobalOptions } from '../command.ts';
import { findRunningStack } from '../data-folder.ts';
import { note, print, printJson } from '../output.ts';
import { Cast } from './cast.ts';
import { EVERYDAY_CALLS, SCENES } from './script.ts';

const LONGEST_PAUSE_MS = 400;

export async function demo({ seconds, json }: GlobalOptions & { seconds: number }): Promise<void> {
  const { url } = await findRunningStack();
  const cast = new Cast();
  await requireExample(cast);
  note(
    `Watch at ${url}/console. To approve calls, sign in with the groups "role:all controllers support-leads sales-managers".`,
  );

  for (const [scene, play] of Object.entries(SCENES)) {
    const { outcome } = await play(cast);
    if (json) printJson({ scene, outcome });
    else print(`${outcome.padEnd(18)} ${scene}`);
  }

  if (seconds > 0) note(`Everyday calls go on for ${seconds} seconds. Ctrl-C stops them.`);
  for (const endMs = Date.now() + seconds * 1000; Date.now() < endMs; await sleep(randomInt(LONGEST_PAUSE_MS))) {
    // Whoever watches may revoke a client, and the others go on.
    await cast.call(...EVERYDAY_CALLS[randomInt(EVERYDAY_CALLS.length)]!).catch(({ message }: Error) => note(message));
  }
  note(`Calls by outcome: ${[...cast.outcomes].map((pair) => pair.join(' ')).join(', ')}.`);
}

/** The script writes, so it must not meet somebody's real systems. */
async function requireExample(cast: Cast): Promise<void> {
  const marks = [cast.has('payments-agent', 'execute_payment'), cast.has('contract-system', 'renewal_start')];
  const found = await Promise.all(marks.map((mark) => mark.catch(() => false)));
  if (!found.every(Boolean))
    throw new Error('The demo needs the example company, with its clients in force. Start it with "npm start".');
}
