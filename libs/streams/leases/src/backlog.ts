import { lastOf, pause, retry, sum, Wakeup } from '#core/base';
import type { LogRecord, RecordReader, Slice } from '#core/events';
import { isSamePartition, type Partition } from './position.js';
import { readAllowance } from './read-allowance.js';
import { Traffic } from './traffic.js';

interface Hooks {
  readonly signal: AbortSignal;
  onSlices(): void;
  /** Called with each failure, and with nothing once reading works again. */
  onHealth(error?: unknown): Promise<void>;
}

/** What follows in one partition, or a gap in it. */
export type Stretch = Omit<Slice, 'batches' | 'bytes'>;

const recordsOf = (slices: readonly Slice[]) => ([] as LogRecord[]).concat(...slices.map(({ records }) => records));

const eventsIn = ({ batches, nextOffset }: Slice) => nextOffset - (batches[0]?.baseOffset ?? nextOffset);

/** Fetches ahead while the task works, up to a bound. */
export class Backlog {
  /** The log held more than the last fetch could take. */
  isBehind = false;
  /** It is letting live events gather before its next fetch. */
  isGathering = false;
  #slices: Slice[] = [];
  #bytes = 0;
  /** False only from a fetch that was cut short, until the task asks for more. */
  #isWanted = true;
  readonly #room = new Wakeup();
  readonly #traffic = new Traffic();

  constructor(
    reader: RecordReader,
    hooks: Hooks,
    private readonly allowance = readAllowance,
    /** How many full fetches it may hold. With 0, a task that is behind fetches only when it has run out. */
    private readonly fetches = 1,
  ) {
    hooks.signal.addEventListener('abort', () => reader.close());
    // Only the abort ends it.
    this.#fill(reader, hooks).catch(() => {
      this.allowance.note(this, false);
      reader.close();
    });
  }

  get bytes(): number {
    return this.#bytes;
  }

  /** So many live events come that it lets some gather for each fetch. */
  get isDense(): boolean {
    return this.#traffic.waitMs >= 1;
  }

  /** More is being fetched, and Kafka has it ready. */
  get isFilling(): boolean {
    return this.isBehind && this.#hasRoom;
  }

  /** The oldest slice, with its records still undecoded. */
  takeSlice(): Slice | undefined {
    const slice = this.#slices.shift();
    if (slice) this.#free([slice]);
    else this.want();
    return slice;
  }

  /** Joins what has gathered during one checkpoint, so that the next one covers all of it. */
  take(): Stretch | undefined {
    const [first] = this.#slices;
    if (!first || first.gap) return this.takeSlice();
    const { stream, partition } = first;
    const slices = this.#remove(this.#following(first));
    const releases = slices.map(({ release }) => release);
    const release = () => releases.forEach((each) => each?.());
    return { stream, partition, records: recordsOf(slices), nextOffset: lastOf(slices).nextOffset, release };
  }

  /** The records that directly follow what was taken of a partition. */
  peek(partition: Partition): readonly LogRecord[] {
    return recordsOf(this.#following(partition));
  }

  /** Has more fetched, also where memory is short. */
  want(): void {
    if (this.#isWanted) return;
    this.#isWanted = true;
    this.#room.notify();
  }

  #following(partition: Partition): Slice[] {
    const own = this.#slices.filter((slice) => isSamePartition(slice, partition));
    const gapAt = own.findIndex(({ gap }) => gap);
    return gapAt < 0 ? own : own.slice(0, gapAt);
  }

  #remove(slices: Slice[]): Slice[] {
    const taken = new Set(slices);
    this.#slices = this.#slices.filter((slice) => !taken.has(slice));
    this.#free(slices);
    return slices;
  }

  #free(slices: readonly Slice[]): void {
    for (const { bytes } of slices) this.#bytes -= bytes;
    this.#room.notify();
  }

  /** One batch can be far more than a share, so where memory is short nothing is fetched ahead. */
  get #hasRoom(): boolean {
    const fetches = this.allowance.isShort ? 0 : this.fetches;
    if (fetches === 0 && !this.#isWanted) return false;
    const hasAllFetches = this.#slices.at(-1)?.isBehind && this.#slices.length >= fetches;
    return !hasAllFetches && this.#bytes < this.allowance.bytes * Math.max(1, fetches);
  }

  async #fill(reader: RecordReader, hooks: Hooks): Promise<never> {
    const { signal } = hooks;
    for (;;) {
      while (!this.#hasRoom && !signal.aborted) await this.#room.wait(Infinity, signal);
      signal.throwIfAborted();
      await this.#fetch(reader, hooks);
      this.isGathering = this.isDense && !this.isBehind;
      if (this.isGathering) await pause(this.#traffic.waitMs, signal);
      this.isGathering = false;
    }
  }

  /** In the loop itself, its variables would keep the slices alive during the next wait. */
  async #fetch(reader: RecordReader, hooks: Hooks): Promise<void> {
    const { allowance } = this;
    let failed = false;
    const onFailure = (error: unknown) => ((failed = true), hooks.onHealth(error));
    const slices = await retry(() => reader.read(allowance.bytesToFetch(this)), { signal: hooks.signal, onFailure });
    if (failed) await hooks.onHealth();
    this.#slices.push(...slices);
    this.isBehind = slices.some((slice) => slice.isBehind);
    this.#isWanted = !this.isBehind;
    for (const { bytes } of slices) this.#bytes += bytes;
    this.#traffic.note(sum(slices.map(eventsIn)), performance.now(), this.isBehind);
    allowance.note(this, this.#bytes >= allowance.bytesToFetch(this) || this.isBehind || this.isDense);
    hooks.onSlices();
  }
}
