// Firmware may send a byte order mark, a line ending and a C string's terminator along with its JSON.

const SPACE = 0x20;
const PADDING = new Set([0x00, 0x09, 0x0a, 0x0d, SPACE]);

export const afterMark = (bytes: Buffer, start: number): number =>
  bytes[start] === 0xef && bytes[start + 1] === 0xbb && bytes[start + 2] === 0xbf ? start + 3 : start;

export function beforePadding(bytes: Buffer, start: number, paddedEnd: number): number {
  let end = paddedEnd;
  while (end > start && bytes[end - 1]! <= SPACE && PADDING.has(bytes[end - 1]!)) end--;
  return end;
}
