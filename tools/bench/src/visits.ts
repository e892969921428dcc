import { createHash } from 'node:crypto';
import { itemAt, lastOf, must } from '#core/base';
import { policyHeaders, postedProperties, type NewRecord } from '#core/events';
import type { Row } from './expected-rows.js';
import { chance } from './readings.js';

/** With its key and numbers, a first visit is a little more than `KEY_BYTES`. */
const PAYLOAD_LENGTH = 640;
export const KEY_BYTES = 667;
/** Two values of 0 to 99 pass this sum once in a thousand times, and one alone never does. */
export const HIGH_SUM = 194;
/** No two events are a whole second apart, which is the edge of the small window. */
const STEP_MS = 3;
const SEED = 1;

/** Text that does not compress, from which payloads are cut. */
const noise = () => createHash('shake256', { outputLength: 2 ** 24 }).digest('base64');
const HEADERS = policyHeaders('bench', postedProperties('application/json'));

export function recordOf(key: string, members: object): NewRecord {
  return { key: Buffer.from(key), headers: HEADERS, body: Buffer.from(JSON.stringify({ sensor: key, ...members })) };
}

/**
 * Events for a large state. Two in three are a key's first visit, with a payload that a query must keep.
 * The third comes back to a key, once: mostly to any earlier one, and one time in ten to the latest.
 */
export class Visits {
  readonly count: number;
  readonly firstMs: number;
  readonly #noise = noise();
  /** For each event, the number of its key's first visit. */
  readonly #firsts: Int32Array;
  readonly #unvisited: number[] = [];
  /** The first visit of each key that `lateVisit` has come back to. */
  readonly #late: number[] = [];

  constructor(keys: number) {
    this.count = Math.ceil(keys * 1.5);
    this.firstMs = Date.now() - this.count * STEP_MS - 3_600_000;
    this.#firsts = new Int32Array(this.count);
    const open = this.#unvisited;
    for (let index = 0; index < this.count; index++) {
      if (index % 3 < 2) {
        open.push((this.#firsts[index] = index));
        continue;
      }
      const place = chance(SEED, index, 0) < 0.1 ? open.length - 1 : Math.floor(chance(SEED, index, 1) * open.length);
      this.#firsts[index] = itemAt(open, place);
      open[place] = lastOf(open);
      open.pop();
    }
  }

  *records(from: number, end: number): Generator<NewRecord> {
    for (let index = from; index < end; index++) {
      const first = itemAt(this.#firsts, index);
      const at = new Date(this.firstMs + index * STEP_MS);
      const payload = first === index ? this.#payloadOf(first) : undefined;
      yield recordOf(`key-${first}`, { n: index, at, value: this.#valueOf(index), payload });
    }
  }

  /** One more second visit, which happens now and always gives a row. */
  lateVisit(): NewRecord {
    const first = must(this.#unvisited.shift(), 'half of the keys have had no second visit');
    this.#late.push(first);
    return recordOf(`key-${first}`, { n: this.count + first, at: new Date(), value: HIGH_SUM + 1 });
  }

  /** A row for each second visit within the window whose value and the first's have a high sum. */
  *rowsWithin(seconds: number): Generator<Row> {
    for (const [index, first] of this.#firsts.entries()) {
      const isNear = first < index && (index - first) * STEP_MS < seconds * 1000;
      if (isNear && this.#valueOf(index) + this.#valueOf(first) > HIGH_SUM)
        yield { n: index, payload: this.#payloadOf(first) };
    }
    if (seconds > 1) for (const first of this.#late) yield { n: this.count + first, payload: this.#payloadOf(first) };
  }

  /** The last events give no row, so no run waits for silence to let them out. */
  #valueOf(index: number): number {
    return index > this.count - 1000 ? 0 : Math.floor(chance(SEED, index, 2) * 100);
  }

  #payloadOf(first: number): string {
    const start = Math.floor(chance(SEED, first, 3) * (this.#noise.length - PAYLOAD_LENGTH));
    return this.#noise.slice(start, start + PAYLOAD_LENGTH);
  }
}
