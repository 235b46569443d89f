import { existsSync, globSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Command } from 'commander';
import { loadDocuments } from '#documents';
import { root } from './support/cli.ts';
import { temporaryFolder } from './support/temporary-folder.ts';

// The built program, since it finds its commands by listing their folder.
const { createProgram, examplesOf } = await import(join(root, 'dist/apps/cli/src/program.js'));
const program: Command = await createProgram();

const pages = globSync(['*.md', 'docs/**/*.md', 'examples/*/README.md'], { cwd: root });
const read = (page: string) => readFileSync(join(root, page), 'utf8');
const PROBE_CLIENT_ID = 'mcpbus probe';
const FENCED = /^ *```(\w*)\n(.*?)^ *```/gms;
const blocksOf = (page: string, language: string) =>
  [...read(page).matchAll(FENCED)].filter((block) => block[1] === language).map((block) => block[2]);
const proseOf = (page: string) => read(page).replace(FENCED, '');

function anchorsOf(page: string): string[] {
  const headings = proseOf(page).match(/(?<=^#+ ).*/gm) ?? [];
  return headings.map((heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
}

function leadsSomewhere(page: string, link: string): boolean {
  const [path, anchor] = link.split('#');
  const target = path ? join(dirname(page), path) : page;
  return existsSync(join(root, target)) && (!anchor || anchorsOf(target).includes(anchor));
}

/** The commands and options that lines of shell name, and the program does not have. */
function unknownWords(shell: string): string[] {
  const lines = shell
    .replaceAll('\\\n', '')
    .replace(/^ +/gm, '')
    .matchAll(/(?:^|[(|] ?|=\S+ |npx |bin\/)mcpbus ([a-z][^#|>;)\n]*)/gm);
  return [...lines].flatMap(([, line]) => {
    const words = line
      .replace(/"[^"]*"|'[^']*'/g, '')
      .trim()
      .split(/[\s=]+/);
    const options = ['--help', ...program.options.map(({ long }) => long)];
    let command = program;
    while (command.commands.length > 0 && /^[a-z]/.test(words[0] ?? '')) {
      const name = words.shift();
      const member = command.commands.find((one) => one.name() === name);
      if (!member) return [`${name} in: ${line}`];
      command = member;
      options.push(...command.options.map(({ long }) => long));
    }
    return words
      .filter((word) => word.startsWith('--') && !options.includes(word))
      .map((word) => `${word} in: ${line}`);
  });
}

const everyCommand = (command: Command): Command[] => command.commands.flatMap((one) => [one, ...everyCommand(one)]);

test('the README lists every page', () => {
  expect(pages.filter((page) => page.startsWith('docs/') && !read('README.md').includes(`(${page})`))).toEqual([]);
});

test('every link leads to a file, and to a heading in it', () => {
  const broken = pages.flatMap((page) => {
    const links = proseOf(page).match(/(?<=\]\()(?!\w+:)[^)\s]+(?=\))/g) ?? [];
    return links.filter((link) => !leadsSomewhere(page, link)).map((link) => `${page}: ${link}`);
  });
  expect(broken).toEqual([]);
});

test('every command and option that a page names exists', () => {
  expect(unknownWords('bin/mcpbus audit query --clint a\nmcpbus audit qery')).toHaveLength(2);
  const unknown = pages.flatMap((page) => {
    const inline = (proseOf(page).match(/`[^`\n]+`/g) ?? []).map((code) => code.slice(1, -1));
    const shell = [
      ...blocksOf(page, 'sh'),
      ...inline.filter((code) => code.startsWith('mcpbus ') && code !== PROBE_CLIENT_ID),
    ];
    return shell.flatMap(unknownWords).map((word) => `${page}: ${word}`);
  });
  expect(unknown).toEqual([]);
});

test('the help of every command has an example, whose options exist', () => {
  const commands = everyCommand(program);
  expect(commands.filter((command) => examplesOf(command).length === 0).map((command) => command.name())).toEqual([]);
  expect(commands.flatMap((command) => examplesOf(command)).flatMap(unknownWords)).toEqual([]);
});

test('every document that a page shows is well formed', async () => {
  const files = pages.flatMap((page) =>
    blocksOf(page, 'yaml')
      .filter((block) => /^(\{ )?kind: /.test(block))
      .map((block, at) => [`${page}.${at + 1}.yaml`, block.replace(/\$\{\w+\}/g, 'AAAA')]),
  );
  const { documents, problems } = await loadDocuments(temporaryFolder(Object.fromEntries(files)));
  expect(problems).toEqual([]);
  expect(documents.length).toBeGreaterThan(files.length);
});
