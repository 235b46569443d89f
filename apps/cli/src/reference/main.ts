// Writes docs/reference from the schemas, commands and contracts themselves: `npm run docs`.
import { mkdir, writeFile } from 'node:fs/promises';
import { apiPage } from './api.ts';
import { cliPage } from './cli.ts';
import { configurationPage } from './configuration.ts';
import { documentsPage } from './documents.ts';

const NOTICE = '<!-- Generated from the code by `npm run docs`. -->';
const pages = { documents: documentsPage, configuration: configurationPage, cli: cliPage, api: apiPage };

const folder = new URL('docs/reference/', import.meta.resolve('#package'));
await mkdir(folder, { recursive: true });
for (const [name, blocksOf] of Object.entries(pages)) {
  await writeFile(new URL(`${name}.md`, folder), `${[NOTICE, ...(await blocksOf())].filter(Boolean).join('\n\n')}\n`);
}
