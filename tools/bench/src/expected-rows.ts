import assert from 'node:assert/strict';
import { must } from '#core/base';
import type { Query } from './queries.js';
import type { Readings } from './readings.js';

export type WrittenRow = { readonly source: string; readonly moment: string } & Readonly<Record<string, unknown>>;

const keyOf = (source: string, momentMs: number) => `${source} ${momentMs}`;

/** The rows that a query must give. */
export class ExpectedRows {
  readonly #numbers = new Map<string, Record<string, number>>();

  constructor(query: Query, readings: Readings) {
    for (const [source, own] of readings.bySource())
      for (const { momentMs, numbers } of query.rowsOf(own)) this.#numbers.set(keyOf(source, momentMs), numbers);
    assert.ok(this.count > 0, `${query.title} needs more events to give a row.`);
  }

  get count(): number {
    return this.#numbers.size;
  }

  /** Those beside `source` and `moment`. */
  get columns(): string[] {
    return Object.keys(must(this.#numbers.values().next().value, 'some row is expected'));
  }

  assertAre(rows: readonly WrittenRow[]): void {
    const missing = new Map(this.#numbers);
    for (const row of rows) {
      const key = keyOf(row.source, Date.parse(row.moment));
      const numbers = missing.get(key);
      if (!numbers || !Object.entries(numbers).every(([name, value]) => isNear(row[name], value)))
        assert.fail(`${JSON.stringify(row)} is a repeat, or is wrong. Expected: ${JSON.stringify(numbers)}`);
      missing.delete(key);
    }
    assert.equal(missing.size, 0, `${missing.size} rows are missing, such as ${missing.keys().next().value}.`);
  }
}

const isNear = (written: unknown, value: number) => typeof written === 'number' && Math.abs(written - value) < 1e-9;

/** Of rows that a later one may correct, those that stand. */
export const lastOfEach = (rows: readonly WrittenRow[]): WrittenRow[] => [
  ...new Map(rows.map((row) => [keyOf(row.source, Date.parse(row.moment)), row])).values(),
];
