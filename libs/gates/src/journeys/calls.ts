import type { Agent, Journey, Path } from '#documents';

/** Each capability that a document names, with where it does. */
export function callsIn(document: Journey | Agent): { name: string; path: Path }[] {
  const planned = (key: string, calls: [string | number, { capability?: string | undefined }][]) =>
    calls.flatMap(([at, { capability }]) => (capability ? [{ name: capability, path: [key, at, 'capability'] }] : []));
  if (document.kind === 'Journey') {
    return [
      ...planned('reads', Object.entries(document.reads)),
      ...planned('actions', [...document.actions.entries()]),
    ];
  }
  const tools = document.tools.map((name, index) => ({ name, path: ['tools', index] }));
  return [...tools, ...planned('channels', Object.entries(document.channels))];
}
