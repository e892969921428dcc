// docs/internals/formats.md is the contract for these tables and views. A change to them needs a migration.
import { createHash } from 'node:crypto';
import { escapeIdentifier } from '#platform/postgres';

/** Readers take the views, which show the rows and summaries wherever they lie at the moment. */
export function relationsOf(definitionId: number) {
  const stem = `data_set_rows.d${definitionId}`;
  return {
    tables: {
      rows: `${stem}_rows`,
      /** These are the rows of an earlier release that have not been moved yet. */
      old: `${stem}_old`,
      series: `${stem}_series`,
      hours: `${stem}_hours`,
      days: `${stem}_days`,
      /** These are the hourly summaries of rows that retention has deleted. */
      expired: `${stem}_expired`,
    },
    views: { rows: stem, last: `${stem}_last`, hours: `${stem}_by_hour`, days: `${stem}_by_day` },
    partition: (partitionId: number) => `${stem}_part${partitionId}`,
  };
}

export const rowsView = (definitionId: number): string => relationsOf(definitionId).views.rows;

const MAX_NAME_BYTES = 63;

/** Gives the text's start and its hash, in so many bytes at most. */
export function withHash(text: string, maxBytes: number, digits: number, hashed = text): string {
  const suffix = `~${createHash('sha256').update(hashed).digest('hex').slice(0, digits)}`;
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(maxBytes - suffix.length));
  return text.slice(0, read) + suffix;
}

/** Postgres would cut a long name without a word, and so make two alike. */
export const sqlName = (name: string): string =>
  Buffer.byteLength(name) <= MAX_NAME_BYTES ? name : withHash(name, MAX_NAME_BYTES, 8);

export const quoted = (name: string): string => escapeIdentifier(sqlName(name));
export const viewName = (name: string): string => `data_sets.${quoted(name)}`;
