import { causeOf, type Cause } from '../run/row.js';
import { textAt } from '../values/short-texts.js';

export const BLOCK_ROWS = 512;

/** These are messages that arrived together, by their places in one buffer. Its rows are from `start` up to `end`. */
export interface Block {
  readonly bytes: Buffer;
  readonly start: number;
  readonly end: number;
  readonly offsets: Float64Array;
  readonly bodyStarts: Int32Array;
  readonly bodyEnds: Int32Array;
  /** It is below 0 where there is no key. */
  readonly keyStarts: Int32Array;
  readonly keyEnds: Int32Array;
}

/** This is what the causes of a block's rows have in common. */
export interface BlockCause extends Cause {
  /** If so, a row's key takes the place of `sender`. */
  readonly hasSendersAsKeys: boolean;
}

export const keyTextAt = ({ bytes, keyStarts, keyEnds }: Block, row: number): string | undefined =>
  keyStarts[row]! < 0 ? undefined : textAt(bytes, keyStarts[row]!, keyEnds[row]!);

export const causeAt = (block: Block, common: BlockCause, row: number): Cause =>
  causeOf(common, block.offsets[row]!, (common.hasSendersAsKeys ? keyTextAt(block, row) : undefined) ?? common.sender);
