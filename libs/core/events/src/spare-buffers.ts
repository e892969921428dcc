/** Smaller buffers die young, which costs little. */
const SMALLEST = 128 * 1024;
const MOST_SPARE_BYTES = 32 * 1024 * 1024;
const MOST_WASTE = 16;
const KEPT_MS = 5000;

// Bytes that wait for their turn outlive V8's young heap, and each 64 MB of those costs a collection of the
// whole heap. So buffers that are given back are used again, for as long as they are asked for.
const spares: ArrayBufferLike[] = [];
const forgetting = setTimeout(() => spares.splice(0), KEPT_MS).unref();

const sizeFor = (length: number) => 2 ** Math.ceil(Math.log2(length));

export function takeBuffer(length: number, mostWaste = MOST_WASTE): Buffer {
  if (length < SMALLEST) return Buffer.allocUnsafe(length);
  const at = spares.findLastIndex(({ byteLength }) => byteLength >= length && byteLength <= mostWaste * length);
  const [spare] = at < 0 ? [] : spares.splice(at, 1);
  return Buffer.from(spare ?? Buffer.allocUnsafeSlow(sizeFor(length)).buffer, 0, length);
}

/** Takes any part of what `takeBuffer` gave, once nothing needs any other. */
export function giveBack({ buffer }: Buffer): void {
  if (buffer.byteLength < SMALLEST) return;
  spares.push(buffer);
  while (spares.reduce((sum, { byteLength }) => sum + byteLength, 0) > MOST_SPARE_BYTES) spares.shift();
  forgetting.refresh();
}
