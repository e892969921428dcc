import { afterVarint, ByteReader, ByteWriter, varintAt } from './bytes.js';

export type Header = readonly [name: string, value: string | null];

export function encodeHeaders(headers: readonly Header[]): Buffer {
  const writer = new ByteWriter().varint(headers.length);
  for (const [name, value] of headers) {
    writer.varString(name).varString(value);
  }
  return writer.finish();
}

export function decodeHeaders(encoded: Buffer): Header[] {
  const reader = new ByteReader(encoded);
  return Array.from({ length: reader.varint() }, () => [reader.varString() ?? '', reader.varString()]);
}

/** Reads one header without decoding the others, since this runs for every event. */
export function findHeader(encoded: Buffer, name: Buffer, from = 0): string | undefined {
  let at = afterVarint(encoded, from);
  for (let left = varintAt(encoded, from); left > 0; left--) {
    // Nearly every length fits one byte.
    const first = encoded[at]!;
    const length = first < 0x80 ? first >> 1 : varintAt(encoded, at);
    const start = first < 0x80 ? at + 1 : afterVarint(encoded, at);
    at = start + length;
    // From the end, since the hub's names begin alike.
    let last = name.length - 1;
    if (length === name.length) while (last >= 0 && encoded[start + last] === name[last]) last--;
    if (last < 0) return new ByteReader(encoded, at).varString() ?? undefined;
    const next = encoded[at]!;
    at = next < 0x80 ? at + 1 + (next >> 1) : afterVarint(encoded, at) + varintAt(encoded, at);
  }
  return undefined;
}
