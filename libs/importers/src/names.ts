import { hash } from 'node:crypto';
import { wordsOf } from './prose.ts';

/** The most that model providers take for the name of a tool or of an argument. */
const MAX_NAME = 64;

/** Hands out names that differ from one another. */
export class UniqueNames {
  readonly #taken = new Set<string>();

  claim(wanted: string): string {
    let name = wanted;
    for (let count = 2; this.#taken.has(name); count++) name = `${wanted.slice(0, MAX_NAME - 6)}_${count}`;
    this.#taken.add(name);
    return name;
  }

  has(name: string): boolean {
    return this.#taken.has(name);
  }
}

/** A name for each operation. None depends on which others are imported, so a later import agrees with this one. */
export function capabilityNames(backend: string, ids: string[]): string[] {
  const room = MAX_NAME - backend.length - 1;
  const plain = ids.map((id) => wordsOf(id).join('_'));
  const uses = Map.groupBy(plain, (name) => name);
  const unique = new UniqueNames();
  return plain.map((name, at) => {
    const isGood = name !== '' && name.length <= room && uses.get(name)!.length === 1;
    const marked = () =>
      `${name.slice(0, room - 10).replace(/_$/, '') || 'op'}_${hash('sha256', ids[at]!).slice(0, 6)}`;
    return `${backend}.${unique.claim(isGood ? name : marked())}`;
  });
}

/** A short name for a system, from its title. */
export function slugOf(title: string): string {
  const words = wordsOf(title.replace(/open ?api|swagger/gi, ' ')).filter(
    (word) => !/^(api|service|v?\d.*)$/.test(word),
  );
  return words.slice(0, 2).join('-').slice(0, 24) || 'api';
}

/** A name that every host takes for an argument. */
export function argumentName(name: string): string {
  if (/^[\w.-]{1,64}$/.test(name) && name !== '__proto__') return name;
  const spelled = name.replaceAll('<', '_lt').replaceAll('>', '_gt').normalize('NFKD').replace(/\p{M}/gu, '');
  return (
    spelled
      .replace(/[^\w.-]+/g, '_')
      .replace(/^_+|_+$/g, '')
      .slice(0, MAX_NAME) || 'value'
  );
}

const RESERVED =
  /^(true|false|null|in|as|break|const|continue|else|for|function|if|import|let|loop|package|namespace|return|var|void|while)$/;

/** The CEL that reads an argument. */
export function readArgument(name: string): string {
  return /^[A-Za-z_]\w*$/.test(name) && !RESERVED.test(name) ? `args.${name}` : `args['${name}']`;
}
