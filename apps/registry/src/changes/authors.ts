import type { Operator } from '#rpc';
import type { ChangeHead } from './record.ts';

/**
 * Whether an operator submitted a change or wrote its commit. Git and an identity provider seldom spell a person alike,
 * so `ann`, `partner::ann`, `Ann@example.com` and `Ann Lee <ann@example.com>` are all taken for the same one.
 */
export function isAuthor(
  operator: Operator,
  { author, commitAuthor }: Pick<ChangeHead, 'author' | 'commitAuthor'>,
): boolean {
  return operator.name === author || !spellingsOf(operator.name).isDisjointFrom(spellingsOf(commitAuthor));
}

function spellingsOf(person: string): Set<string> {
  const names = person.toLowerCase().split(/[<>]/);
  return new Set(names.map((name) => name.replace(/^.*::|@.*$/g, '').trim()).filter(Boolean));
}
