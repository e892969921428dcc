import { viewOf } from '../values/words.js';
import { BLOCK_ROWS, keyTextAt, type Block, type BlockCause } from './block.js';
import { Codes } from './codes.js';

const NO_KEY = 0;

/** The keys of a block's rows, where those name their senders. It forgets none, so it is for one portion of a log. */
export class Senders {
  /** By row. */
  readonly codes = new Int32Array(BLOCK_ROWS);
  /** By code. */
  readonly names: (string | undefined)[] = [undefined];
  readonly #keys = new Codes();

  read(block: Block, { hasSendersAsKeys }: BlockCause): void {
    const { codes, names } = this;
    const { keyStarts, keyEnds } = block;
    const view = viewOf(block.bytes);
    for (let row = block.start; row < block.end; row++) {
      const hasKey = hasSendersAsKeys && keyStarts[row]! >= 0;
      codes[row] = hasKey ? 1 + this.#keys.codeOf(0, view, keyStarts[row]!, keyEnds[row]!) : NO_KEY;
      if (codes[row] === names.length) names.push(keyTextAt(block, row));
    }
  }
}
