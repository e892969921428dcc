import { plainText } from '#core/base';
import { areSameText, type Column } from '../rows/column.js';
import type { Events } from '../rows/events.js';
import { describeCell } from '../rows/records.js';
import type { Rows, Selection } from '../rows/rows.js';
import { toText } from '../values/convert.js';
import { DataError, unlessDataError } from '../values/data-error.js';

const quoted = (text: string | undefined) => (text === undefined ? 'none' : `"${plainText(text, 100)}"`);

function textAt(column: Column, row: number): string | undefined {
  const value = describeCell(column, row);
  return value === null ? undefined : unlessDataError(() => toText(value));
}

/** Fails the events that belie the field that their input is said to be partitioned by. They would split a group. */
export function checkDeclaredKey(path: string, events: Events, rows: Rows, selection: Selection): void {
  const own = events.field(path.split('.'), rows, selection);
  const sent = events.fromMessages(events.envelopes.key, selection);
  for (const row of selection) {
    if (areSameText(own, sent, row)) continue;
    const ownText = textAt(own, row);
    const sentText = textAt(sent, row);
    if (sentText !== undefined && sentText === ownText) continue;
    const problem = `this event has ${quoted(ownText)} there, and was sent with the partition key ${quoted(sentText)}`;
    rows.fail(row, new DataError(`The input is partitioned by ${path}, but ${problem}.`));
  }
}
