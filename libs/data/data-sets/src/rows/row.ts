import { sum } from '#core/base';
import { NUMBER_TYPES } from '#core/definitions';
import { storable } from '#languages/odata';
import { FIRST_PROPERTY_CELL, optionalCell } from '../tables/columns.js';
import type { Layout } from '../tables/layout.js';
import { withHash } from '../tables/names.js';
import type { Ranked } from './rank.js';

export type Cell = string | null;

export interface Row extends Ranked {
  /** This is the text of its indexed values, or else the event's identity. */
  readonly key: string;
  /** Only a row that is being moved has one already. */
  readonly id?: string;
  /** These are the cells of `OPTIONAL_COLUMNS`, and then those of the real columns. */
  readonly cells: Cell[];
}

/** Gives the place of a field among a row's cells, or -1. */
export function cellOf({ fields }: Layout, field: Layout['time']): number {
  const { sql } = field;
  if (sql === '_device_id') return optionalCell(sql);
  return /^c\d+$/.test(sql) ? FIRST_PROPERTY_CELL + fields.indexOf(field) : -1;
}

const EXACT = optionalCell('_exact');
/** An entry of an index has at most 2,704 bytes. Any number may become a `Decimal` of the greatest length. */
const BYTES = { key: 2640, number: 416, other: 16 };
const HASH_DIGITS = 32;

/**
 * Gives a function that makes a row's indexed texts fit the unique index. One that is too long, or that Postgres holds
 * only nearly, ends in a hash of its true text, so that it still differs from all others.
 */
export function keyFitter(layout: Layout): (cells: Cell[]) => void {
  const texts = layout.key.filter(({ dataType }) => dataType === 'String');
  const places = texts.map((field) => [cellOf(layout, field), field.name] as const);
  const taken = sum(layout.key.map(({ dataType }) => (NUMBER_TYPES.includes(dataType) ? BYTES.number : BYTES.other)));
  const maxBytes = Math.floor((BYTES.key - taken) / texts.length);
  return (cells) => {
    for (const [place, name] of places) {
      const cell = cells[place] ?? '';
      const exactJson = cells[EXACT];
      if (!exactJson && cell.length * 3 <= maxBytes) continue;
      const exact = new Map(Object.entries(JSON.parse(exactJson ?? '{}') as Record<string, string>));
      const text = exact.get(name) ?? cell;
      if (storable(text) === text && Buffer.byteLength(text) <= maxBytes) continue;
      cells[place] = withHash(cell, maxBytes, HASH_DIGITS, JSON.stringify(text));
      cells[EXACT] = JSON.stringify(Object.fromEntries(exact.set(name, text)));
    }
  };
}
