import { editorSchema } from '#documents';
import type { GlobalOptions } from '../command.ts';
import { print } from '../output.ts';

export function runSchema({ json }: GlobalOptions): void {
  print(JSON.stringify(editorSchema(), null, json ? 0 : 2));
}
