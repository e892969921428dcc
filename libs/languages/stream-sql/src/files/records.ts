import { ExactNumber, TidegateError } from '#core/base';
import {
  csvValues,
  jsonEvents,
  recognised,
  type CsvValue,
  type EventFile,
  type FileOptions,
  type Reading,
} from '#core/definitions';
import { Bytes } from '#core/scanner';
import { newScanner } from '../rows/records.js';
import { parseNumber } from '../values/convert.js';
import { DataError } from '../values/data-error.js';
import { JsonReader } from '../values/json-reader.js';
import { labelOf, toJson } from '../values/json-writer.js';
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
  /** Without it, a table's events have all its columns. */
  readonly fields?: ReadonlySet<string>;
  /** Without it, a column's cells alone decide its type. */
  readonly typing?: CsvTyping;
}

/** This is an event's JSON, or that of an array of events. With a `fault`, the line could not be read. */
export type FileText = { readonly line: number } & (
  { readonly json: Buffer; readonly fault?: undefined } | { readonly json?: undefined; readonly fault: string }
);

/** Gives a file's events as a query reads them. A query may read several, so notes and errors name the file. */
export async function* fileTexts(given: QueryFile, usual: Reading, needs: Needs): AsyncGenerator<FileText[], void> {
  const named = (text: string) => `In "${needs.name}": ${text}`;
  const reading = { ...usual, ...given.options, note: (text: string) => usual.note(named(text)) };
  try {
    const file = await recognised(given, reading);
    yield* (file.format === 'csv' ? csvTexts : jsonTexts)(file, reading, needs);
  } catch (error) {
    throw error instanceof TidegateError
      ? new TidegateError(error.code, named(error.message), error.remedy, error.blame)
      : error;
  }
}

async function* jsonTexts(file: EventFile, reading: Reading): AsyncGenerator<FileText[], void> {
  const scanner = newScanner(reading.maxJsonDepth);
  const checked = (text: string) => {
    const json = Buffer.from(text);
    scanner.addValue(new Bytes(json), 0, json.length);
    scanner.clear();
    return json;
  };
  for await (const events of jsonEvents(file, reading, checked))
    yield events.map(({ line, value, fault }) =>
      fault === undefined ? { line, json: value as Buffer } : { line, fault },
    );
}

const valueOf = (cell: CsvValue): Value => (cell instanceof ExactNumber ? (parseNumber(cell.text) ?? cell.text) : cell);

/** They are the records that the same table would give as JSON. */
async function* csvTexts(file: EventFile, reading: Reading, needs: Needs): AsyncGenerator<FileText[], void> {
  const texts = needs.typing?.declaredTexts(needs.name);
  const isTyped = (name: string) => needs.fields?.has(name) !== false && !texts?.has(name);
  const { names, events } = await csvValues(
    file,
    reading,
    (name) => isTyped(name.toLowerCase()),
    (columns) => needs.typing?.settle(columns) ?? columns,
  );
  const members = names.flatMap((name, column) =>
    needs.fields?.has(name.toLowerCase()) === false ? [] : { label: labelOf(name), column },
  );
  const jsonOf = (cells: CsvValue[]) =>
    Buffer.from(`{${members.map(({ label, column }) => label + toJson(valueOf(cells[column] ?? null))).join()}}`);
  for await (const batch of events)
    yield batch.map(({ line, value, fault }) =>
      fault ? { line, fault } : { line, json: jsonOf(value as CsvValue[]) },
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
  const reader = new JsonReader(reading.maxJsonDepth);
  for await (const batch of fileTexts(file, reading, { name, typing })) {
    for (const { line, json, fault } of batch) {
      try {
        if (!json) throw new DataError(fault);
        for (const value of reader.readEvents(json)) {
          if (!isRecord(value)) throw new DataError('An event is a JSON object.');
          records.push(value);
        }
      } catch (error) {
        throw error instanceof DataError
          ? new TidegateError('file.invalid', `Line ${line} of "${name}": ${error.message}`)
          : error;
      }
    }
  }
  return records;
}
