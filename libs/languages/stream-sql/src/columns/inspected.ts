import type { Block, BlockCause } from './block.js';
import type { Codes } from './codes.js';
import type { EventColumns } from './event-columns.js';
import type { Senders } from './senders.js';

/** This is what is known of a block's rows before any is taken. */
export interface Inspected {
  readonly block: Block;
  readonly cause: BlockCause;
  readonly columns: EventColumns;
  readonly times: Float64Array;
  readonly verdicts: Uint8Array;
  /** These are the codes of keys. They last as long as the run, so only the first phase may add to them. */
  readonly known: Codes;
  /** They are known only where events have times of their own. */
  readonly senders: Senders | undefined;
}
