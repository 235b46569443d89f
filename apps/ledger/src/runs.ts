/** Cuts a list into runs of at most `maxCount` items and, unless one item is larger, `maxBytes`. */
export function* runsOf<T>(
  items: Iterable<T>,
  sizeOf: (item: T) => number,
  maxBytes: number,
  maxCount: number,
): Generator<T[]> {
  let run: T[] = [];
  let bytes = 0;
  for (const item of items) {
    if (run.length === maxCount || (run.length > 0 && bytes + sizeOf(item) > maxBytes)) {
      yield run;
      [run, bytes] = [[], 0];
    }
    run.push(item);
    bytes += sizeOf(item);
  }
  if (run.length > 0) yield run;
}
