import { originOf, RecordCursor, type Gap, type RecordView, type Slice } from '#events';
import { crossGap, type Position } from '#processor-host';
import type { Confirmation } from './log-ends.js';

/** One partition's events that are fetched and not yet taken. An event's bytes last only until it is taken. */
export class Lane {
  /** No event is still to be fetched that arrived before this. */
  completeMs = -Infinity;
  /** Of `next`, if an outbox wrote it. */
  origin: ReturnType<typeof originOf>;
  /** Where the slice in hand ends. Its `origins` are out of date. */
  #fetched: Position;
  #origins: Map<string, number>;
  #slice: Slice | undefined;
  #cursor: RecordCursor | undefined;
  #next: RecordView | undefined;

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
      offset: this.#next?.offset ?? this.#fetched.offset,
      origins: Object.fromEntries(this.#origins),
    };
  }

  /** Enough to tell history from live events, without the cost of `position`. */
  get history(): Pick<Position, 'liveFrom'> {
    return this.#fetched;
  }

  get next(): RecordView | undefined {
    for (let slice; !this.#next && (slice = this.nextSlice());) this.#open(slice);
    return this.#next;
  }

  take(): void {
    if (this.origin) this.#origins.set(this.origin.origin, this.origin.sequence);
    this.#step();
  }

  confirm(stream: string, { ends, completeMs }: Confirmation): void {
    const { stream: own, partition, offset } = this.#fetched;
    if (own === stream && offset >= ends[partition]!) this.completeMs = Math.max(this.completeMs, completeMs);
  }

  #open(slice: Slice): void {
    if (slice.gap) this.#cross(slice.gap);
    const { stream, partition, liveFrom, origins } = this.#fetched;
    this.#slice = slice;
    this.#cursor = new RecordCursor(slice.batches, this.#fetched);
    this.#fetched = { stream, partition, offset: slice.nextOffset, liveFrom, origins };
    this.#step();
  }

  /** Passes over the records that an outbox wrote a second time. */
  #step(): void {
    while ((this.#next = this.#cursor!.next())) {
      this.completeMs = Math.max(this.completeMs, this.#next.arrivalMs);
      this.origin = originOf(this.#next);
      if (!this.origin || this.origin.sequence > (this.#origins.get(this.origin.origin) ?? -1)) return;
    }
    this.#slice!.release?.();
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
  let first = lanes[0]!;
  let earliestMs = Infinity;
  for (const lane of lanes) {
    const ms = lane.next?.arrivalMs ?? lane.completeMs;
    if (ms >= earliestMs) continue;
    first = lane;
    earliestMs = ms;
  }
  return first.next ? first : earliestMs;
}
