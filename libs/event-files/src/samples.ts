import type { Inferrer } from '#definitions';
import { isoParts } from '#time-zones';
import { CsvTable } from './csv-table.js';
import { dateReadings } from './date-spelling.js';
import { unreadable, type EventFile, type Reading } from './event-file.js';
import { jsonEvents } from './json-events.js';
import { numberReadings } from './number-spelling.js';
import { NO_VALUE } from './typed-events.js';

/** Shows all of a file's events to the inferrer. */
export async function addSamples(inferrer: Inferrer, file: EventFile, reading: Reading): Promise<void> {
  if (file.format === 'csv') return inferrer.add(await typicalRow(file, reading));
  for await (const events of jsonEvents(file, reading)) {
    for (const { line, value, fault } of events) {
      if (fault) throw unreadable(`Line ${line}: ${fault}`);
      inferrer.add(value);
    }
  }
}

const EXAMPLES = {
  text: 'text',
  number: 0,
  truth: true,
  day: '2030-01-31',
  local: '2030-01-31T08:00',
  time: '2030-01-31T08:00Z',
};
type Kind = keyof typeof EXAMPLES;
const TIMES: readonly Kind[] = ['day', 'local', 'time'];

/** A row that has, in each column, a value of the narrowest kind that covers all its cells. */
async function typicalRow(file: EventFile, reading: Reading): Promise<object> {
  const table = await CsvTable.open(file, { ...reading, totalRow: 'skip' });
  const kinds = table.header.names.map((): Kind | undefined => undefined);
  for await (const rows of table.rows()) {
    for (const { cells } of rows) {
      for (const [column, cell] of cells.entries()) {
        if (kinds[column] !== 'text' && !NO_VALUE.test(cell)) kinds[column] = widen(kinds[column], kindOf(cell));
      }
    }
  }
  const named = table.header.names.map((name, column) => [name, EXAMPLES[kinds[column] ?? 'text']] as const);
  return Object.fromEntries(named.filter(([name]) => name !== ''));
}

/** It reads as a number, but must keep its spelling: a leading zero, a telephone number or an IP address. */
const CODE = /^(0\d|\+\d[\d ]{6}|\d+(\.[0-2]\d\d){3}$)/;

function kindOf(cell: string): Kind {
  if (/^(true|false)$/i.test(cell)) return 'truth';
  if (Object.keys(numberReadings(cell)).length > 0) return CODE.test(cell) ? 'text' : 'number';
  const parts = isoParts(Object.values(dateReadings(cell))[0] ?? '');
  // With a short year it is as likely the number of a version or a part.
  if (!parts || parts.mayBeCode || /^\d+[.-]\d+[.-]\d\d$/.test(cell.replace(/^\d{4}/, ''))) return 'text';
  return !parts.time ? 'day' : parts.offsetMs !== undefined ? 'time' : 'local';
}

function widen(known: Kind | undefined, seen: Kind): Kind {
  if (known === undefined || known === seen) return seen;
  return TIMES.includes(known) && TIMES.includes(seen) ? 'local' : 'text';
}
