import assert from 'node:assert/strict';
import { chance } from './readings.js';

/** A column named `moment` is a time, in milliseconds or as text. A missing column is the same as NULL. */
export type Row = Readonly<Record<string, unknown>>;

/** Sums differ in their last digits. The shift keeps any mean of decimals away from where it would round both ways. */
const millionths = (value: number) => Math.floor(value * 1e6 + 1 / Math.PI);

function hashOf(value: unknown, hash: number): number {
  if (typeof value === 'number') {
    const whole = millionths(value);
    return chance(1, hash ^ (whole % 2 ** 31), Math.floor(whole / 2 ** 31)) * 2 ** 32;
  }
  const text = typeof value === 'string' ? value : JSON.stringify(value ?? null);
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  return chance(typeof value === 'string' ? 2 : 3, hash, 0) * 2 ** 32;
}

/** The rows that a workload must give, in any order. It keeps only their hashes, since there can be millions. */
export class ExpectedRows {
  readonly count: number = 0;
  readonly #times = new Map<number, number>();
  #columns: string[] | undefined;

  constructor(rows: Iterable<Row>) {
    for (const row of rows) {
      this.#columns ??= Object.keys(row);
      const hash = this.#hashOf(row);
      this.#times.set(hash, (this.#times.get(hash) ?? 0) + 1);
      this.count++;
    }
    assert.ok(this.count > 0, 'So few events give no row to check. Raise --events.');
  }

  async assertAre(rows: AsyncIterable<readonly Row[]> | Iterable<readonly Row[]>): Promise<void> {
    const missing = this.count - (await this.assertInclude(rows));
    assert.equal(missing, 0, `${missing} of ${this.count} rows are missing.`);
  }

  /** Takes the rows in parts, and returns their number. */
  async assertInclude(rows: AsyncIterable<readonly Row[]> | Iterable<readonly Row[]>): Promise<number> {
    const left = new Map(this.#times);
    let count = 0;
    for await (const part of rows) {
      for (const row of part) {
        const hash = this.#hashOf(row);
        const times = left.get(hash);
        if (!times) assert.fail(`${JSON.stringify(row)} is ${times === 0 ? 'a repeat' : 'wrong'}.`);
        left.set(hash, times - 1);
      }
      count += part.length;
    }
    return count;
  }

  /** It has 31 bits, which V8 keeps without a heap object. */
  #hashOf(row: Row): number {
    let hash = 0;
    for (const name of this.#columns ?? []) {
      const value = row[name];
      hash = hashOf(name === 'moment' && typeof value === 'string' ? Date.parse(value) : value, hash);
    }
    return hash >> 1;
  }
}
