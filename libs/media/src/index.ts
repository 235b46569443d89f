export { formatOf, type MediaFormat } from './format.ts';
export { decodeText, scalarText } from './text.ts';
