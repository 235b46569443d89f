import { Badge } from '@mantine/core';
import type { ReactNode } from 'react';

export type Tone = 'plain' | 'accent' | 'good' | 'wary' | 'bad' | 'grave';

const WORDS: Partial<Record<Tone, string[]>> = {
  good: ['allow', 'approved', 'active', 'healthy', 'met', 'same', 'passed', 'added', 'completed', 'done'],
  accent: ['running', 'changed', 'note', 'first_use'],
  wary: [
    'pending',
    'waiting',
    'approval_required',
    'connect_required',
    'rate_limited',
    'needs_facts',
    'at_risk',
    'outdated',
    'unused',
    'deprecated',
    'volume',
    'refusals',
  ],
  bad: [
    'deny',
    'invalid',
    'forbidden',
    'not_found',
    'insufficient_scope',
    'header_mismatch',
    'rejected',
    'refused',
    'revoked',
    'down',
    'quarantined',
    'missed',
    'different',
    'error',
    'removed',
    'failed',
    'probing',
  ],
  grave: ['unknown', 'unavailable'],
};

export const RISKS: Record<string, { meaning: string; tone: Tone }> = {
  R0: { meaning: 'public', tone: 'plain' },
  R1: { meaning: 'read', tone: 'accent' },
  R2: { meaning: 'write', tone: 'wary' },
  R3: { meaning: 'high impact', tone: 'bad' },
  R4: { meaning: 'destructive', tone: 'grave' },
};

export function toneOf(word: string): Tone {
  return (Object.keys(WORDS) as Tone[]).find((tone) => WORDS[tone]!.includes(word)) ?? 'plain';
}

/** An outcome, a status or a state of health, in the colour that it has everywhere. */
export function Status({ children }: { children: string }): ReactNode {
  return children && <Tag tone={toneOf(children)}>{children.replaceAll('_', ' ')}</Tag>;
}

export function Risk({ children = '' }: { children?: string }): ReactNode {
  const risk = RISKS[children];
  return risk && <Tag tone={risk.tone}>{`${children} ${risk.meaning}`}</Tag>;
}

export function Tag({ tone, children }: { tone: Tone; children: string }): ReactNode {
  return (
    <Badge
      component="span"
      data-tone={tone}
      c="var(--tone)"
      bg="var(--wash)"
      radius="sm"
      tt="none"
      fz={12}
      fw={600}
      lts={0}
      px={7}
      miw="max-content"
    >
      {children}
    </Badge>
  );
}
