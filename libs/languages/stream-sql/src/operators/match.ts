import { getOrAdd } from '#core/base';
import { evaluateAll, withValues, type Evaluate, type Row } from '../run/row.js';
import type { Stage } from '../run/stage.js';
import type { Entry, Store } from '../state/store.js';
import { Queue } from '../state/queue.js';
import { keyOf, keyOfAll, type Key } from '../values/compare.js';
import { DataError } from '../values/data-error.js';
import type { Value } from '../values/value.js';
import { ReorderBuffer } from './reorder-buffer.js';

/** This is a state of the pattern's automaton, which takes one row. */
export interface Position {
  readonly variable: string | null;
  readonly condition: Evaluate | undefined;
  /** These are the positions that may follow. Undefined stands for the end of the pattern. */
  readonly next: (Position | undefined)[];
}

/** This is something that MEASURES or DEFINE read of the rows matched so far. */
export interface Cell {
  /** Only this variable's rows count. Without one, all do. */
  readonly variable: string | undefined;
  readonly isTested: boolean;
  update(known: Value | undefined, row: Row, variable: string | null, stage: Stage): Value;
}

/** This is the slot of the cells' values. */
export const CELLS_SLOT = 2;

export interface MatchSpec {
  readonly kind: 'match';
  readonly keys: readonly Evaluate[];
  readonly length: number;
  readonly first: readonly (Position | undefined)[];
  readonly cells: readonly Cell[];
  readonly measures: Evaluate;
}

interface Thread {
  readonly position: Position;
  readonly cells: readonly (Value | undefined)[];
}

/** These are the ways in which a match that began at one row can go on. */
interface Attempt {
  readonly start: Entry<Row>;
  readonly threads: readonly Thread[];
}

interface Partition {
  /** These are the rows since the oldest attempt began. Taking them again restores the attempts. */
  readonly rows: Queue<Entry<Row>>;
  attempts: Attempt[];
}

const THREADS_OF_ONE_ATTEMPT = 1000;

/** MATCH_RECOGNIZE. Each row begins an attempt, which gives the match that ends first. */
export class Matcher extends ReorderBuffer {
  readonly #store: Store<Row>;
  readonly #partitions = new Map<Key, Partition>();
  #sweptAt = -Infinity;

  constructor(
    private readonly spec: MatchSpec,
    stage: Stage,
  ) {
    super(stage);
    const [store, entries] = stage.open<Row>('rows');
    this.#store = store;
    for (const entry of entries) this.#take(this.#partitionOf(entry.item), entry);
  }

  fire(time: number): void {
    if (time - this.#sweptAt > this.spec.length) this.#sweep(time);
    this.release(time, (row) => {
      const partition = this.#partitionOf(row);
      const entry = this.#store.add(row);
      let matches: Row[];
      try {
        matches = this.#take(partition, entry);
      } catch (error) {
        this.#store.remove(entry);
        throw error;
      }
      for (const match of matches)
        this.stage.attempt(match, () =>
          this.stage.send({ ...match, values: [this.spec.measures(match, this.stage.run)] }),
        );
    });
  }

  #partitionOf(row: Row): Partition {
    const { run } = this.stage;
    const key = keyOfAll(evaluateAll(this.spec.keys, row, run), run.locale);
    return getOrAdd(this.#partitions, key, () => ({ rows: new Queue(), attempts: [] }));
  }

  /** Gives the matches that end at this row. If it throws, the partition is as it was. */
  #take(partition: Partition, entry: Entry<Row>): Row[] {
    const matches: Row[] = [];
    const fresh = {
      start: entry,
      threads: this.spec.first.flatMap((position) => (position ? { position, cells: [] } : [])),
    };
    partition.attempts = [...this.#unexpired(partition, entry.item.time), fresh]
      .map(({ start, threads }) => ({ start, threads: this.#step(threads, entry.item, matches) }))
      .filter(({ threads }) => threads.length > 0);
    partition.rows.push(entry);
    this.#trim(partition);
    return matches;
  }

  #step(threads: readonly Thread[], row: Row, matches: Row[]): Thread[] {
    const { spec, stage } = this;
    const following: Thread[] = [];
    // Threads that no condition can tell apart have one future.
    const seen = new Map<Position, Set<Key>>();
    for (const { position, cells: before } of threads) {
      const { variable, condition, next } = position;
      const cells = spec.cells.map((cell, index) =>
        (cell.variable ?? variable) === variable ? cell.update(before[index], row, variable, stage) : before[index],
      );
      const known = cells.map((cell) => cell ?? null);
      const tested = { ...row, values: withValues(row.values, CELLS_SLOT, known) };
      if (condition && condition(tested, stage.run) !== true) continue;
      if (next.includes(undefined)) return (matches.push(tested), []);
      const key = keyOf(
        known.filter((_, index) => spec.cells[index]?.isTested),
        {},
      );
      for (const position of next as Position[]) {
        const keys = seen.get(position) ?? new Set();
        if (!keys.has(key)) following.push({ position, cells });
        seen.set(position, keys.add(key));
      }
    }
    if (following.length <= THREADS_OF_ONE_ATTEMPT) return following;
    throw new DataError(`One match could go on in over ${THREADS_OF_ONE_ATTEMPT} ways. Make the pattern less open.`);
  }

  #unexpired({ attempts }: Partition, now: number): Attempt[] {
    return attempts.filter(({ start }) => now - start.item.time <= this.spec.length);
  }

  #trim({ rows, attempts }: Partition): void {
    while (rows.first && rows.first !== attempts[0]?.start) this.#store.remove(rows.shift());
  }

  #sweep(now: number): void {
    this.#sweptAt = now;
    for (const [key, partition] of this.#partitions) {
      partition.attempts = this.#unexpired(partition, now);
      this.#trim(partition);
      if (partition.attempts.length === 0) this.#partitions.delete(key);
    }
  }
}
