import { ExactNumber, TidegateError } from '#core/base';
import {
  csvValues,
  jsonEvents,
  recognised,
  type CsvValue,
  type EventFile,
  type FileEvent,
  type FileOptions,
  type Reading,
} from '#core/definitions';
import { parseNumber } from '../values/convert.js';
import { JsonReader } from '../values/json-reader.js';
import { isRecord } from '../values/record.js';
import type { SqlRecord, Value } from '../values/value.js';
import type { CsvTyping } from './csv-typing.js';

/** This is a file that a query reads. Its own options outrank those of the run. */
export interface QueryFile extends EventFile {
  readonly options?: FileOptions;
}

/** This is what a query needs of a file. Names of fields are in lower case. */
export interface Needs {
  /** This is what messages call the file. */
  readonly name: string;
  /** Without it, records have all their fields. */
  readonly fields?: ReadonlySet<string>;
  /** Without it, a column's cells alone decide its type. */
  readonly typing?: CsvTyping;
}

/** With a `fault`, the line could not be read. */
export type FileRecord = { readonly line: number } & (
  { readonly record: SqlRecord; readonly fault?: undefined } | { readonly fault: string }
);

/** Gives a file's events as a query reads them. A query may read several, so notes and errors name the file. */
export async function* fileRecords(given: QueryFile, usual: Reading, needs: Needs): AsyncGenerator<FileRecord[], void> {
  const named = (text: string) => `In "${needs.name}": ${text}`;
  const reading = { ...usual, ...given.options, note: (text: string) => usual.note(named(text)) };
  try {
    const file = await recognised(given, reading);
    yield* (file.format === 'csv' ? csvRecords : jsonRecords)(file, reading, needs);
  } catch (error) {
    throw error instanceof TidegateError
      ? new TidegateError(error.code, named(error.message), error.remedy, error.blame)
      : error;
  }
}

async function* jsonRecords(file: EventFile, reading: Reading, { fields }: Needs): AsyncGenerator<FileRecord[], void> {
  const reader = new JsonReader(reading.maxJsonDepth, fields);
  const recordOf = ({ line, value, fault }: FileEvent): FileRecord =>
    isRecord(value) ? { line, record: value } : { line, fault: fault ?? 'An event is a JSON object.' };
  const elements = (event: FileEvent) =>
    Array.isArray(event.value) ? event.value.map((value: unknown) => ({ ...event, value })) : event;
  for await (const events of jsonEvents(file, reading, (text) => reader.read(text)))
    yield (events.some(({ value }) => Array.isArray(value)) ? events.flatMap(elements) : events).map(recordOf);
}

const valueOf = (cell: CsvValue): Value => (cell instanceof ExactNumber ? (parseNumber(cell.text) ?? cell.text) : cell);

/** They are the records that the same table would give as JSON. */
async function* csvRecords(file: EventFile, reading: Reading, needs: Needs): AsyncGenerator<FileRecord[], void> {
  const texts = needs.typing?.declaredTexts(needs.name);
  const isTyped = (name: string) => needs.fields?.has(name) !== false && !texts?.has(name);
  const { names, events } = await csvValues(
    file,
    reading,
    (name) => isTyped(name.toLowerCase()),
    (columns) => needs.typing?.settle(columns) ?? columns,
  );
  const recordOf = (cells: CsvValue[]) => new Map(names.map((name, column) => [name, valueOf(cells[column] ?? null)]));
  for await (const batch of events)
    yield batch.map(({ line, value, fault }) =>
      fault ? { line, fault } : { line, record: recordOf(value as CsvValue[]) },
    );
}

/** Reads all of them, since a join with half its reference data would be wrong without a sign. */
export async function referenceRecords(
  name: string,
  file: QueryFile,
  reading: Reading,
  typing?: CsvTyping,
): Promise<SqlRecord[]> {
  const records: SqlRecord[] = [];
  for await (const batch of fileRecords(file, reading, { name, typing })) {
    for (const read of batch) {
      if (read.fault !== undefined)
        throw new TidegateError('file.invalid', `Line ${read.line} of "${name}": ${read.fault}`);
      records.push(read.record);
    }
  }
  return records;
}
