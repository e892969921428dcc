import type { Table } from '../syntax/tree.js';
import { cast, type Locale } from '../values/convert.js';
import { DataError, Exclusion } from '../values/data-error.js';
import type { SqlRecord } from '../values/value.js';

export function asDeclared(written: SqlRecord, { columns }: Table, locale: Locale): SqlRecord {
  const record = new Map(written);
  for (const { name, type } of columns) {
    const field = record.has(name) ? name : [...record.keys()].find((key) => key.toLowerCase() === name.toLowerCase());
    if (field === undefined) throw new Exclusion(`CREATE TABLE declares "${name}", which the event lacks.`);
    try {
      record.set(field, cast(record.get(field) ?? null, type, locale));
    } catch (error) {
      if (!(error instanceof DataError)) throw error;
      throw new Exclusion(`CREATE TABLE declares "${name}" as ${type}. ${error.message}`);
    }
  }
  return record;
}
