import { itemAt, must } from '#core/base';
import { originIn, RecordCursor, type Gap, type Slice } from '#core/events';
import { crossGap, isHistory, type Position } from '#streams/leases';
import type { Confirmation } from './log-ends.js';
import { RecordBlock } from './record-block.js';

/** One partition's events that are fetched and not yet taken. An event's bytes last only until it is taken. */
export class Lane {
  /** No event is still to be fetched that arrived before this. */
  completeMs = -Infinity;
  /** More is known to be on its way. */
  isBehind = false;
  /** Where the slice in hand ends. Its `origins` are out of date. */
  #fetched: Position;
  #origins: Map<string, number>;
  #slice: Slice | undefined;
  #cursor: RecordCursor | undefined;
  /** Whether the cursor is at a record that no block has had. */
  #hasMore = false;
  #block: RecordBlock | undefined;
  #next: RecordBlock | undefined;

  constructor(
    position: Position,
    private readonly nextSlice: () => Slice | undefined,
    private readonly onGap?: (gap: Gap) => void,
  ) {
    this.#fetched = position;
    this.#origins = new Map(Object.entries(position.origins));
  }

  /** Past all that is taken. */
  get position(): Position {
    return {
      ...this.#fetched,
      offset: this.#next?.offsets[this.#next.start] ?? this.#fetched.offset,
      origins: Object.fromEntries(this.#origins),
    };
  }

  get next(): RecordBlock | undefined {
    for (let slice; !this.#next && (slice = this.nextSlice());) this.#open(slice);
    return this.#next;
  }

  /** The rows of `next` before this one, which are at least one. */
  take(end: number): void {
    const block = must(this.#next, 'only a lane with events is taken from');
    if (block.origin !== undefined) this.#origins.set(block.origin, itemAt(block.sequences, end - 1));
    block.start = end;
    if (block.isEmpty) this.#step();
  }

  confirm(stream: string, { ends, completeMs }: Confirmation): void {
    const { stream: own, partition, offset } = this.#fetched;
    if (own === stream && offset >= (ends[partition] ?? Infinity))
      this.completeMs = Math.max(this.completeMs, completeMs);
  }

  #open(slice: Slice): void {
    if (slice.gap) this.#cross(slice.gap);
    const { stream, partition, liveFrom, origins } = this.#fetched;
    this.#slice = slice;
    this.isBehind = slice.isBehind ?? false;
    this.#cursor = new RecordCursor(slice.batches, this.#fetched);
    this.#fetched = { stream, partition, offset: slice.nextOffset, liveFrom, origins };
    this.#hasMore = this.#cursor.advance();
    this.#step();
  }

  /** Passes over the records that an outbox wrote a second time. */
  #step(): void {
    const cursor = must(this.#cursor, 'a slice is being read');
    const block = (this.#block ??= new RecordBlock());
    const record = cursor.current;
    for (; this.#hasMore; this.#hasMore = cursor.advance()) {
      const origin = originIn(record);
      if (block.isEmpty) {
        this.completeMs = Math.max(this.completeMs, record.arrivalMs);
        if (origin && origin.sequence <= (this.#origins.get(origin.origin) ?? -1)) continue;
      }
      if (!block.add(record, origin, isHistory(this.#fetched, record))) break;
    }
    this.#next = block.isEmpty ? undefined : block;
    if (this.#next) return;
    this.#slice?.release?.();
    this.#slice = this.#cursor = undefined;
  }

  #cross(gap: Gap): void {
    this.#fetched = crossGap(this.position, gap);
    this.#origins = new Map(Object.entries(this.#fetched.origins));
    this.onGap?.(gap);
  }
}

/**
 * The lane whose next event is the next to have arrived, or else the time up to which all have been taken.
 * So a query sees one sequence, however unevenly the partitions are fetched.
 */
export function nextArrival(lanes: readonly Lane[]): Lane | number {
  let first = itemAt(lanes, 0);
  let earliestMs = Infinity;
  for (const lane of lanes) {
    const ms = lane.next?.arrivalMs ?? lane.completeMs;
    if (ms >= earliestMs) continue;
    first = lane;
    earliestMs = ms;
  }
  return first.next ? first : earliestMs;
}
