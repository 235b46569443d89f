const MAX_DESCRIPTION = 1000;
const TAG =
  /<\/?(?:a|b|br|code|div|em|h\d|i|img|li|ol|p|pre|span|strong|sub|sup|table|t[dhr]|tbody|thead|u|ul)\b[^<>]*>/gi;

/** Someone else's text, fit for a model and a reviewer: one paragraph, with no markup and nothing that cannot be seen. */
export function plainText(text: unknown, maxLength = MAX_DESCRIPTION): string {
  if (typeof text !== 'string') return '';
  const plain = text
    .slice(0, maxLength * 10)
    .replace(/<!--[^]*?(-->|$)/g, ' ')
    .replace(TAG, ' ')
    .replace(/!?\[([^[\]]*)\]\([^()]*\)/g, '$1')
    .replace(/\s+/g, ' ')
    .replace(/[\p{C}\p{Default_Ignorable_Code_Point}]/gu, '')
    .trim();
  return plain.length <= maxLength
    ? plain
    : `${plain
        .slice(0, maxLength - 1)
        .replace(/ \S*$/, '')
        .toWellFormed()}…`;
}

/** The first sentence, for a list. */
export function summaryOf(text: unknown): string {
  return plainText(plainText(text).split(/(?<=\.) /, 1)[0], 100);
}

/** `getHTTPStatus` is get, http, status. */
export function wordsOf(name: string): string[] {
  const spaced = name
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .replace(/([a-z\d])([A-Z])|([A-Z])([A-Z][a-z]{2})/g, '$1$3 $2$4');
  return spaced.toLowerCase().match(/[a-z\d]+/g) ?? [];
}

/** A sentence for an operation that has only a name. */
export function sentenceOf(name: string): string {
  return `${
    wordsOf(name)
      .join(' ')
      .replace(/^./, (first) => first.toUpperCase()) || name
  }.`;
}

const READ = /^(get|list|find|search|query|read|fetch|lookup|retrieve|describe|count)$/;
const WRITE = /^(and|or|next|new|create|add|insert|update|set|delete|remove|lock|reserve|replace|reset|token|ticket)$/;

/** For protocols that do not say. An operation counts as a write unless its name plainly says otherwise. */
export function soundsLikeWrite(name: string): boolean {
  const [verb = '', ...others] = wordsOf(name);
  return !READ.test(verb) || others.some((word) => WRITE.test(word));
}
