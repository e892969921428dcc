import { viewOf } from '../values/words.js';
import { BLOCK_ROWS, keyTextAt, type Block, type BlockCause } from './block.js';
import { KIND } from './cells.js';
import type { Codes } from './codes.js';

const NO_KEY = 0;

/** This reads the senders from the keys of a block's rows. It forgets none, so it is for one portion of a log. */
export class Senders {
  /** These are listed by row. */
  readonly codes = new Int32Array(BLOCK_ROWS);
  /** These are listed by code. */
  readonly names: (string | undefined)[] = [undefined];

  /** Queries often group by the sender's name. A tally that shares `known` then finds it in the processor's cache. */
  constructor(private readonly known: Codes) {}

  read(block: Block, { hasSendersAsKeys }: BlockCause): void {
    const { codes, names } = this;
    const { keyStarts, keyEnds } = block;
    const view = viewOf(block.bytes);
    for (let row = block.start; row < block.end; row++) {
      const hasKey = hasSendersAsKeys && keyStarts[row]! >= 0;
      const code = hasKey ? 1 + this.known.codeOf(KIND.text, view, keyStarts[row]!, keyEnds[row]!) : NO_KEY;
      codes[row] = code;
      while (names.length <= code) names.push(undefined);
      if (hasKey) names[code] ??= keyTextAt(block, row);
    }
  }
}
