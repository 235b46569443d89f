// Sends RATE requests a second to TARGET, however many are unanswered, and counts their outcomes.
// A GET of its own URL gives the counts so far.
import { Pool } from 'undici';
import { listen } from './listen.ts';

const { url, headers, body } = JSON.parse(process.env.TARGET!) as {
  url: string;
  headers: Record<string, string>;
  body: string;
};
const { origin, pathname: path } = new URL(url);
const pool = new Pool(origin);
const counts: Record<string, number> = { sent: 0 };
const count = (what: string) => void (counts[what] = (counts[what] ?? 0) + 1);

async function send(): Promise<string> {
  const answer = await (await pool.request({ method: 'POST', path, headers, body })).body.text();
  return /"outcome":"(\w+)"/.exec(answer)?.[1] ?? 'no outcome';
}

const startedAt = performance.now();
setInterval(() => {
  const due = ((performance.now() - startedAt) / 1000) * Number(process.env.RATE);
  for (; counts.sent! < due; counts.sent!++) send().then(count, () => count('no answer'));
}, 2);
listen('', (_body, _request, response) => response.end(JSON.stringify(counts)));
