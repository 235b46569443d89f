import { isUtf8 } from 'node:buffer';
import { isJsonObject, type JsonObject, parseJson } from '#json';
import type { Reply } from './messages.ts';

/** What the SDKs write around a result's own members, with the id either before or after it. */
const HEAD = /^\{(?:"jsonrpc":"2\.0","id":(\d+),)?"result":\{(?:"resultType":"complete",)?/;
const TAIL =
  /(?:,"resultType":"complete")?(?:,"_meta":\{"io\.modelcontextprotocol\/serverInfo":\{[^{}]*\}\})?\}(?:,"jsonrpc":"2\.0","id":(\d+))?\}\s*$/;
const [HEAD_BYTES, TAIL_BYTES] = [96, 256];
const [OPEN, CLOSE] = [0x7b, 0x7d];

/** Undefined if the bytes are no message. It may write to them. */
export function readMessage(bytes: Buffer): Reply | undefined {
  return cutOutResult(bytes) ?? objectIn(bytes.toString().trim());
}

/**
 * Finds a result's members where they lie, so that they can be passed on without being written again. That they parse
 * by themselves is the proof that they are the whole result, and no more.
 */
function cutOutResult(bytes: Buffer): Reply | undefined {
  const head = HEAD.exec(bytes.toString('latin1', 0, HEAD_BYTES));
  const tail = head && TAIL.exec(bytes.toString('latin1', Math.max(head[0].length, bytes.length - TAIL_BYTES)));
  if (!tail || (head[1] === undefined) === (tail[1] === undefined)) return undefined;
  const resultBytes = bytes.subarray(head[0].length - 1, bytes.length - tail[0].length + 1);
  const last = resultBytes.length - 1;
  const [before = 0, after = 0] = [resultBytes[0], resultBytes[last]];
  resultBytes[0] = OPEN;
  resultBytes[last] = CLOSE;
  const result = isUtf8(resultBytes) ? objectIn(resultBytes.toString()) : undefined;
  if (result) return { id: Number(head[1] ?? tail[1]), result, resultBytes };
  resultBytes[0] = before;
  resultBytes[last] = after;
  return undefined;
}

function objectIn(text: string): JsonObject | undefined {
  try {
    const value = parseJson(text);
    return isJsonObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}
