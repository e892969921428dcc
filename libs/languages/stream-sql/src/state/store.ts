import type { Writer } from '../rows/writer.js';

// docs/internals/formats.md is the contract; a change to what any store writes needs a new version there.
export const STATE_FORMAT = 3;

/** Null deletes the key. */
export type StateChange = readonly [key: string, value: Buffer | null];

/** This is something that an operator must not forget. A checkpoint holds it as numbered chunks. */
export interface Store {
  /** This is the size of its chunks as they were last saved. */
  readonly savedBytes: number;
  /** This is about what `save` would write. It is 0 only if nothing has changed. */
  readonly changedBytes: number;
  /** Chunks come in the order of their names, with the byte of their format. */
  load(chunk: string, value: Buffer): void;
  save(change: (chunk: string, value: Buffer | null) => void): void;
}

/** Names sort as their numbers do. */
export const chunkName = (number: number): string => `${number}`.padStart(12, '0');

export const copyOf = ({ bytes, length }: Writer): Buffer => Buffer.from(bytes.buffer.subarray(0, length));
