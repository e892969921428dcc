// Plain text is ASCII that stands for itself in a JSON string.
import type { Bytes } from './bytes.js';
import { currentJson } from './current.js';

const json = currentJson();

/** Sets the high bit of the first byte that is not plain. */
function stopsIn(word: number): number {
  // The first subtraction borrows at a quote or below a space, and the second at a backslash. One of them keeps a high bit.
  return (((word ^ 0x0202_0202) - 0x2121_2121) | ((word ^ 0x5c5c_5c5c) - 0x0101_0101)) & 0x8080_8080;
}

export function isPlainText({ view }: Bytes, start: number, end: number): boolean {
  let stops = 0;
  let at = start;
  for (; at + 4 <= end; at += 4) stops |= stopsIn(view.getInt32(at, true));
  for (; at < end; at++) stops |= stopsIn(view.getUint8(at) | 0x2020_2000);
  return stops === 0;
}

/** Passes over plain text in the current JSON. */
export function afterPlainText(start: number): number {
  const { view } = json;
  for (let at = start | 0; ; at = (at + 8) | 0) {
    let stops = stopsIn(view.getInt32(at, true));
    if (stops !== 0) return (at + ((31 - Math.clz32(stops & -stops)) >> 3)) | 0;
    stops = stopsIn(view.getInt32((at + 4) | 0, true));
    if (stops !== 0) return (at + ((63 - Math.clz32(stops & -stops)) >> 3)) | 0;
  }
}
