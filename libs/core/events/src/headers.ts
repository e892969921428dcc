import { areSame, Bytes, textAt } from '#core/scanner';
import { afterVarBytes, afterVarint, ByteWriter, varintAt } from './bytes.js';

export type Header = readonly [name: string, value: string | null];

export function encodeHeaders(headers: readonly Header[]): Buffer {
  const writer = new ByteWriter().varint(headers.length);
  for (const [name, value] of headers) {
    writer.varString(name).varString(value);
  }
  return writer.finish();
}

export function decodeHeaders(encoded: Buffer): Header[] {
  const headers: Header[] = [];
  let at = afterVarint(encoded, 0);
  for (let left = varintAt(encoded, 0); left > 0; left--) {
    const nameEnd = afterVarBytes(encoded, at);
    headers.push([valueAt(encoded, at) ?? '', valueAt(encoded, nameEnd)]);
    at = afterVarBytes(encoded, nameEnd);
  }
  return headers;
}

/** Reads one header without decoding the others, since this runs for every event. */
export function findHeader(encoded: Buffer, name: Bytes, from = 0): string | undefined {
  const at = headerValueAt(encoded, name, from);
  return at < 0 ? undefined : (valueAt(encoded, at) ?? undefined);
}

/** Does the same for a whole number that differs from record to record. It is NaN if it is anything else. */
export function findWholeNumber(encoded: Buffer, name: Bytes, from = 0): number {
  const at = headerValueAt(encoded, name, from);
  if (at < 0 || varintAt(encoded, at) <= 0) return NaN;
  let number = 0;
  for (let next = afterVarint(encoded, at), end = afterVarBytes(encoded, at); next < end; next++) {
    const digit = encoded[next]! - 0x30;
    number = digit >>> 0 <= 9 ? number * 10 + digit : NaN;
  }
  return number;
}

/** Does the same for a name in any letter case. A header with no value gives null. */
export function findHeaderInAnyCase(encoded: Buffer, lowerCaseName: string, from = 0): string | null | undefined {
  const length = Buffer.byteLength(lowerCaseName);
  let at = afterVarint(encoded, from);
  for (let left = varintAt(encoded, from); left > 0; left--) {
    const isCandidate = varintAt(encoded, at) === length;
    const nameEnd = afterVarBytes(encoded, at);
    if (isCandidate && valueAt(encoded, at)?.toLowerCase() === lowerCaseName) return valueAt(encoded, nameEnd);
    at = afterVarBytes(encoded, nameEnd);
  }
  return undefined;
}

export function valueAt(encoded: Buffer, at: number): string | null {
  const length = varintAt(encoded, at);
  const start = afterVarint(encoded, at);
  return length < 0 ? null : textAt(Bytes.of(encoded), start, start + length);
}

/** Gives the place of the length of a header's value, or -1. */
export function headerValueAt(encoded: Buffer, name: Bytes, from: number): number {
  let at = afterVarint(encoded, from);
  for (let left = varintAt(encoded, from); left > 0; left--) {
    // Nearly every length fits one byte.
    const first = encoded[at]!;
    const length = first < 0x80 ? first >> 1 : varintAt(encoded, at);
    const start = first < 0x80 ? at + 1 : afterVarint(encoded, at);
    at = start + length;
    if (length === name.buffer.length && areSame(Bytes.of(encoded).view, start, name.view, 0, length)) return at;
    at = afterVarBytes(encoded, at);
  }
  return -1;
}
