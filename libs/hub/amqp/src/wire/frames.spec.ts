import { expect, test } from 'vitest';
import { FrameSplitter } from './frames.js';

const frames = ['414d515000010000', '0000000802000000', '0000000c0200000000531845'];
const bytes = Buffer.from(frames.join(''), 'hex');

test.each([1, 3, 8, 11, 28])('frames come whole from reads of %i bytes', (size) => {
  const splitter = new FrameSplitter();
  const found = [];
  for (let at = 0; at < bytes.length; at += size) found.push(...splitter.split(bytes.subarray(at, at + size)));
  expect(found.map((frame) => frame.toString('hex'))).toEqual(frames);
});

test.each(['00000000', '00000007', '00010001', 'ffffffff'])('the size %s is refused before its frame comes', (size) => {
  expect(() => [...new FrameSplitter().split(Buffer.from(`${size}02000000`, 'hex'))]).toThrow('A frame announced');
});
