import { itemAt, pause } from '#core/base';
import type { Gap } from '#core/events';
import { describeGap, type Backlog, type HeldTask, type Position } from '#streams/leases';
import { Lane, nextArrival } from './arrivals.js';
import { CONFIRM_EVERY_MS, type LogEnds } from './log-ends.js';

/** Less is a burst, which must not make a job wait behind others' backlogs. */
const FAR_BEHIND_MS = 5000;

/** A task's partitions, as it reads them itself. */
export class TaskLanes {
  /** Those that no checkpoint has yet. */
  readonly gaps: Gap[] = [];
  #lanes: readonly Lane[] = [];
  readonly #backlogs: Backlog[] = [];
  #reading = new AbortController();
  #isConfirming = false;
  #turns = 0;

  constructor(
    private readonly held: HeldTask,
    private readonly ends: LogEnds,
    positions: readonly Position[],
    private readonly signal: AbortSignal,
  ) {
    signal.addEventListener('abort', () => this.#reading.abort());
    this.moveTo(positions);
  }

  get positions(): Position[] {
    return this.#lanes.map(({ position }) => position);
  }

  get hasEvents(): boolean {
    return this.#lanes.some(({ next }) => next);
  }

  get isBehind(): boolean {
    return this.#lanes.some(({ isBehind }) => isBehind);
  }

  get isDense(): boolean {
    return this.#backlogs.some(({ isDense }) => isDense);
  }

  /** False until a fetch has shown it. */
  get isFarBehind(): boolean {
    return this.#lanes.some(({ isBehind, completeMs }) => isBehind && completeMs < this.ends.nowMs - FAR_BEHIND_MS);
  }

  /** Reading begins there when an event is next asked for. */
  moveTo(positions: readonly Position[]): void {
    this.#reading.abort();
    this.#backlogs.length = 0;
    const { signal } = (this.#reading = new AbortController());
    const onGap = (gap: Gap) => (this.gaps.push(gap), this.held.warn(describeGap(gap)));
    // A reader for each, so that one that is far ahead can wait for the others.
    this.#lanes = positions.map((position, at) => {
      const nextSlice = () =>
        this.signal.aborted ? undefined : (this.#backlogs[at] ??= this.held.read([position], signal)).takeSlice();
      return new Lane(position, nextSlice, onGap);
    });
  }

  /** The lane whose event is next, or else the time up to which all have been taken. */
  nextInOrder(): Lane | number {
    return nextArrival(this.#lanes);
  }

  /** For a query that needs no order, and so waits for no partition. */
  nextOfAny(): Lane | number {
    const own = itemAt(this.#lanes, this.#turns++ % this.#lanes.length);
    return own.next ? own : (this.#lanes.find(({ next }) => next) ?? -Infinity);
  }

  /** Time passes in silence only as far as Kafka confirms that nothing came. */
  confirmSilence(): void {
    if (this.#isConfirming) return;
    this.#isConfirming = true;
    // A partition whose events are gathering is not silent.
    const silent = this.held.positions.filter((_, at) => !this.#backlogs[at]?.isGathering);
    const streams = new Set(silent.map(({ stream }) => stream));
    const confirm = async (stream: string) => {
      const confirmation = await this.ends.confirm(stream);
      for (const lane of this.#lanes) lane.confirm(stream, confirmation);
    };
    // The readers report an outage.
    void Promise.allSettled([...streams].map(confirm)).then(async () => {
      this.held.news.notify();
      await pause(CONFIRM_EVERY_MS, this.signal);
      this.#isConfirming = false;
      this.held.news.notify();
    });
  }
}
