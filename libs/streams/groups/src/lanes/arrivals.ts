import { itemAt, must } from '#core/base';
import { originIn, RecordCursor, type Gap, type Origin, type RecordView, type Slice } from '#core/events';
import { crossGap, isHistory, type Confirmation, type Position } from '#streams/leases';

/** Gathers a batch of records. */
export interface Taker {
  hasRoomFor(rows: number): boolean;
  /** The view changes with the next record. */
  add(record: RecordView, isMuted: boolean, isRelayed: boolean): void;
  /** It calls this when it no longer needs the bytes of the records so far. */
  releaseLater(release: () => void): void;
}

/** These are one partition's events that are fetched and not yet taken. */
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
  #next: RecordView | undefined;
  /** This is there if an outbox wrote the next record. */
  #origin: Origin | undefined;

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

  /** It is one object, which `take` changes. */
  get next(): RecordView | undefined {
    for (let slice; !this.#next && (slice = this.nextSlice());) this.#open(slice);
    return this.#next;
  }

  /** Adds the next records to the messages, while they have room and the records arrived by then. */
  takeInto(messages: Taker, rows: number, untilMs: number, mutesHistory: boolean): void {
    for (
      let record;
      (record = this.#next) && record.arrivalMs <= untilMs && messages.hasRoomFor(rows);
      this.#step(messages)
    ) {
      const origin = this.#origin;
      messages.add(record, mutesHistory && isHistory(this.#fetched, record), origin !== undefined);
      if (origin) this.#origins.set(origin.origin, origin.sequence);
    }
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
    this.#step(undefined);
  }

  /** Passes over the records that an outbox wrote a second time. */
  #step(taker: Taker | undefined): void {
    const cursor = must(this.#cursor, 'a slice is being read');
    const record = (this.#next = cursor.current);
    while (cursor.advance()) {
      const origin = (this.#origin = originIn(record));
      if (record.arrivalMs > this.completeMs) this.completeMs = record.arrivalMs;
      if (!origin || origin.sequence > (this.#origins.get(origin.origin) ?? -1)) return;
    }
    this.#next = undefined;
    const release = this.#slice?.release;
    if (release && taker) taker.releaseLater(release);
    else release?.();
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
