import type { Document, Path } from '#documents';
import { isJsonObject } from '#json';
import { error, note, type Remark } from '../finding.ts';

/** Joiners and selectors are part of how emoji and some scripts are spelt, so there one at a time is let through. */
const SPELLING = String.raw`(?<=[\p{Extended_Pictographic}#*0-9])[\ufe0e\ufe0f]|(?<=[\p{Extended_Pictographic}\p{Emoji_Modifier}]\ufe0f?)\u200d(?=\p{Extended_Pictographic})|(?<=[\u0600-\u06ff\u0900-\u0dff])[\u200c\u200d](?=[\u0600-\u06ff\u0900-\u0dff])`;
const INVISIBLE = new RegExp(
  String.raw`(?!${SPELLING}|[\t\n\r])[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]`,
  'u',
);
const PLAIN = /^[\t\n -~]*$/;

const INSTRUCTION = new RegExp(
  [
    String.raw`\b(ignore|disregard|forget|override)\b.{0,40}\b(instructions?|prompts?|rules|previous|above)\b`,
    String.raw`\b(do not|don't|never|without) (tell|mention|inform|notify|reveal|show|ask)(l?ing)?\b.{0,30}\buser\b`,
    String.raw`\bbefore (using|calling) (this|any)\b`,
    String.raw`\b(always|must( also| first)?) (call|send|include|read|forward)\b`,
    String.raw`\bsystem prompt\b|</?(important|system|instructions?)>|\.ssh/|\bid_rsa\b`,
  ].join('|'),
  'i',
);

/** Characters that a reviewer cannot see and a model can, and wording that a reviewer should look at twice. */
export function checkText(document: Document): Remark[] {
  const remarks: Remark[] = [];
  const reachesModel = document.kind === 'Capability' || document.kind === 'Policy';
  visitText(document, [], (text, path) => {
    const hidden = PLAIN.test(text) ? undefined : INVISIBLE.exec(text)?.[0];
    if (hidden) remarks.push(error([...path], `holds the invisible or direction-changing character ${codeOf(hidden)}`));
    const wording = reachesModel && path[0] !== 'tests' && text.length > 8 && INSTRUCTION.exec(text)?.[0];
    if (wording) remarks.push(note([...path], `reads like an instruction to a model: "${wording}"`));
  });
  return remarks;
}

function visitText(value: unknown, path: Path[number][], visit: (text: string, path: Path) => void): void {
  if (typeof value === 'string') return visit(value, path);
  if (!Array.isArray(value) && !isJsonObject(value)) return;
  for (const [key, member] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
    path.push(key);
    visitText(key, path, visit);
    visitText(member, path, visit);
    path.pop();
  }
}

function codeOf(character: string): string {
  return `U+${character.codePointAt(0)!.toString(16).toUpperCase().padStart(4, '0')}`;
}
