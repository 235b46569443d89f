import type { JsonObject } from '#json';
import { type Narrowing, narrowings } from './narrowing.ts';

/** A capability refuses the arguments that its schema does not name, unless the schema allows them. */
export function closed(input: JsonObject): JsonObject {
  return { additionalProperties: false, ...input };
}

/** How arguments that fit `earlier` can fail under `later`, each as a phrase. */
export function inputBreaks(earlier: JsonObject, later: JsonObject): string[] {
  return narrowings(earlier, later).map((narrowing) => {
    const place = placeOf('input', narrowing);
    if (narrowing.keyword === 'required') return `${place} is now required`;
    if (narrowing.keyword === 'properties') return `${place} is gone`;
    return `${place} now refuses values by its "${narrowing.keyword}"`;
  });
}

/** How a reader of results that fit `earlier` can be let down by `later`. A new field harms none. */
export function outputBreaks(earlier: JsonObject | undefined, later: JsonObject | undefined): string[] {
  if (!earlier) return [];
  if (!later) return ['output is gone'];
  const gone = narrowings(earlier, later).filter(({ keyword }) => keyword === 'properties');
  const goneAt = new Set(gone.map((narrowing) => placeOf('output', narrowing)));
  const loosened = narrowings(later, earlier).flatMap((narrowing) => {
    const place = placeOf('output', narrowing);
    if (goneAt.has(place) || ['properties', 'additionalProperties'].includes(narrowing.keyword)) return [];
    return narrowing.keyword === 'required'
      ? `${place} may now be missing`
      : `${place} no longer keeps to its "${narrowing.keyword}"`;
  });
  return [...goneAt.values().map((place) => `${place} is gone`), ...loosened];
}

function placeOf(root: string, { path }: Narrowing): string {
  return [root, ...path].join('.').replaceAll('.[]', '[]');
}
