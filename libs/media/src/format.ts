export type MediaFormat = 'json' | 'form' | 'multipart' | 'xml' | 'text' | 'binary';

const FORMATS: [RegExp, MediaFormat][] = [
  [/[/+](x-)?(amz-)?json(-1\.\d)?\s*(;|$)/i, 'json'],
  [/^application\/x-www-form-urlencoded/i, 'form'],
  [/^multipart\//i, 'multipart'],
  [/^(application|text)\/([\w.-]+\+)?xml\s*(;|$)/i, 'xml'],
  [/^text\/|[/+](x-)?(yaml|ndjson|jsonl|javascript|graphql|sql|jwt)\s*(;|$)/i, 'text'],
];

/** How content of a media type is written and read. */
export function formatOf(mediaType: string): MediaFormat {
  return FORMATS.find(([pattern]) => pattern.test(mediaType))?.[1] ?? 'binary';
}
