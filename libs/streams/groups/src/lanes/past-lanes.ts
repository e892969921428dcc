import { itemAt, must } from '#core/base';
import type { Slice } from '#core/events';
import type { EventLog, LogRange } from '#platform/kafka';
import { Lane, nextArrival, type Taker } from './arrivals.js';

/** Each partition holds two slices at most. */
const SLICE_BYTES = 256 * 1024;

/** These are the events that streams got between two times, in the order in which a task would have taken them. */
export class PastLanes {
  readonly #lanes: Lane[] = [];
  readonly #fillers: (() => Promise<void>)[] = [];

  /** The range includes `from`, and not `to`. */
  static async between(eventLog: EventLog, streams: Iterable<string>, from: Date, to: Date): Promise<PastLanes> {
    const past = new PastLanes();
    for (const stream of streams) {
      const starts = await eventLog.offsetsAt(stream, from);
      const ends = await eventLog.offsetsAt(stream, to);
      for (const [partition, offset] of starts.entries())
        past.#add(eventLog, { stream, partition, offset, end: itemAt(ends, partition) });
    }
    return past;
  }

  /** Gives the arrival of the next event, or nothing at the end. */
  async nextMs(): Promise<number | undefined> {
    let lane;
    while (typeof (lane = nextArrival(this.#lanes)) === 'number') {
      if (lane === Infinity) return undefined;
      await Promise.all(this.#fillers.map((fill) => fill()));
    }
    return lane.next?.arrivalMs;
  }

  /** Adds the next events, which are of one stream, to that stream's batch. `nextMs` must have found one. */
  gather<Batch extends Taker>(batches: ReadonlyMap<string, Batch>, rows: number, mutesHistory = false): Batch {
    let lane = nextArrival(this.#lanes);
    const { stream } = must(typeof lane === 'number' ? undefined : lane.next, 'an event has been fetched');
    const batch = must(batches.get(stream), 'each stream has a batch');
    while (typeof lane !== 'number' && lane.next?.stream === stream && batch.hasRoomFor(rows)) {
      lane.takeInto(batch, rows, lane.next.arrivalMs, mutesHistory);
      lane = nextArrival(this.#lanes);
    }
    return batch;
  }

  #add(eventLog: EventLog, range: LogRange): void {
    const slices = eventLog.slicesIn(range, SLICE_BYTES);
    const fetched: Slice[] = [];
    const lane = new Lane({ ...range, liveFrom: 0, origins: {} }, () => fetched.shift());
    this.#lanes.push(lane);
    this.#fillers.push(async () => {
      if (lane.next) return;
      const next = await slices.next();
      if (next.done) lane.completeMs = Infinity;
      else fetched.push(next.value);
    });
  }
}
