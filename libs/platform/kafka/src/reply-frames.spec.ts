import fc from 'fast-check';
import { expect, test } from 'vitest';
import { giveBack, takeBuffer } from '#core/events';
import { ReplyFrames } from './reply-frames.js';

function frameOf(size, mark) {
  const frame = Buffer.alloc(4 + size, Buffer.from([mark, 1, 2]));
  frame.writeUInt32BE(size);
  return frame;
}

test('replies come out whole, however their bytes arrive', () => {
  const sizes = fc.array(fc.oneof(fc.nat(20), fc.nat(9000), fc.nat(300_000)));
  fc.assert(
    fc.property(sizes, fc.infiniteStream(fc.oneof(fc.nat(8), fc.nat(100_000))), (sizes, reads) => {
      const sent = sizes.map(frameOf);
      const areWhole = [];
      const frames = new ReplyFrames((frame) => (areWhole.push(frame.equals(sent[areWhole.length])), giveBack(frame)));
      for (let bytes = Buffer.concat(sent); bytes.length > 0;) {
        const count = bytes.copy(frames.room, 0, 0, 1 + reads.next().value);
        frames.fill(count);
        bytes = bytes.subarray(count);
      }
      expect(areWhole).toEqual(sent.map(() => true));
    }),
  );
});

test('another protocol is refused', () => {
  const frames = new ReplyFrames(() => {});
  expect(() => frames.fill(frames.room.write('HTTP/1.1 400'))).toThrow(/not in Kafka's protocol/);
});

test('a buffer is used again only once it is given back', () => {
  const [kept, returned] = [takeBuffer(3e6), takeBuffer(3e6)];
  giveBack(returned.subarray(100));
  const later = [takeBuffer(3.1e6), takeBuffer(3e6)].map(({ buffer }) => buffer);
  expect(later.map((buffer) => [buffer === returned.buffer, buffer === kept.buffer])).toEqual([
    [true, false],
    [false, false],
  ]);
});
