import type { Block, BlockCause } from './block.js';
import type { Codes } from './codes.js';
import type { EventColumns } from './event-columns.js';
import type { Senders } from './senders.js';

/** What is known of a block's rows before any is taken. */
export interface Inspected {
  readonly block: Block;
  readonly cause: BlockCause;
  readonly columns: EventColumns;
  readonly times: Float64Array;
  readonly verdicts: Uint8Array;
  /** The codes of keys. They last as long as the run, so only the first phase may add to them. */
  readonly known: Codes;
  /** Only where events have times of their own. */
  readonly senders: Senders | undefined;
}
