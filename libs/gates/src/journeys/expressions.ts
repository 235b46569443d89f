import { leavesOf, type Document, type Journey, type Path } from '#documents';
import type { Shape, Shapes } from '#expressions';
import type { Json } from '#json';
import type { Remark } from '../finding.ts';
import { ANY, checkExpression, record } from '../shapes.ts';

const STRING: Shape = { type: 'string' };
const MAP: Shape = { type: 'map' };
const STRINGS: Shape = { type: 'list', item: () => STRING };

export function checkExpressions(document: Document): Iterable<Remark> {
  if (document.kind === 'Journey') return checkJourney(document);
  if (document.kind !== 'Agent') return [];
  return Object.entries(document.channels).flatMap(([name, { args }]) =>
    check(args, ['channels', name, 'args'], { text: STRING, task: MAP }),
  );
}

/** Each stage of a decision sees what the earlier ones found. */
function* checkJourney(journey: Journey): Generator<Remark> {
  const step = record({ outcome: STRING, result: ANY, times: { type: 'number' } });
  const steps = record(Object.fromEntries(journey.actions.map(({ name }) => [name, step])));
  const given = { subject: STRING, event: MAP, signals: MAP, steps, now: { type: 'timestamp' } };
  for (const [name, { args }] of Object.entries(journey.reads)) yield* check(args, ['reads', name, 'args'], given);

  const read = { ...given, reads: record(Object.fromEntries(Object.keys(journey.reads).map((name) => [name, ANY]))) };
  const { segments, scores, attributes, reasons } = journey.profile;
  yield* check(segments, ['profile', 'segments'], read, 'boolean');
  yield* check(scores, ['profile', 'scores'], read, 'number');
  yield* check(attributes, ['profile', 'attributes'], read);
  yield* check(reasons, ['profile', 'reasons'], read, 'boolean');
  yield* check(journey.consent, ['consent'], read, 'list');
  yield* check(journey.channels, ['channels'], read, 'list');

  const profile = record({ version: STRING, segments: STRINGS, scores: MAP, attributes: MAP, reasons: STRINGS });
  const all = { ...read, profile };
  yield* check(journey.until, ['until'], all, 'boolean');
  for (const [index, { when, score, args }] of journey.actions.entries()) {
    yield* check(when, ['actions', index, 'when'], all, 'boolean');
    yield* check(score, ['actions', index, 'score'], all, 'number');
    yield* check(args, ['actions', index, 'args'], all);
  }
}

function check(tree: Json | undefined, path: Path, variables: Shapes, type?: string): Remark[] {
  return leavesOf(tree, path).flatMap((leaf) => checkExpression(leaf, variables, type));
}
