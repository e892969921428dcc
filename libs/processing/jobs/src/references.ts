import { Inject, Injectable } from '@nestjs/common';
import type { InlineFile, JobInput } from '#core/api';
import { getOrAdd, must, TidegateError } from '#core/base';
import type { FileOptions } from '#core/definitions';
import { DefinitionCatalog, tableName, viewName } from '#data/data-sets';
import {
  CsvTyping,
  JsonReader,
  referenceRecords,
  type Plan,
  type QueryFile,
  type SqlRecord,
} from '#languages/stream-sql';
import { Database, type Sql } from '#platform/postgres';
import { Settings } from '#platform/settings';
import { planOf, type JobSpec } from './job.js';

/** The same object for as long as the rows are the same. */
export interface ReferenceData {
  readonly records: readonly SqlRecord[];
  readonly version?: string;
}

export type ReferenceInput = Exclude<JobInput, { stream: string }>;

export const REFRESH_MS = 5000;

export const queryFileOf = ({ format, text, ...options }: InlineFile & FileOptions): QueryFile => ({
  format,
  options,
  open: () => [Buffer.from(text)],
});

/** Reads reference data. The tasks of a process share each data set's rows. */
@Injectable()
export class References {
  readonly #latest = new Map<string, WeakRef<ReferenceData>>();
  readonly #reading = new Map<string, Promise<ReferenceData>>();

  constructor(
    private readonly database: Database,
    private readonly definitions: DefinitionCatalog,
    @Inject(Settings) private readonly settings: Settings,
  ) {}

  of(alias: string, spec: JobSpec): Promise<ReferenceData> {
    const input = spec.inputs[alias] as ReferenceInput;
    return this.read(alias, input, 'file' in input ? planOf(spec, this.settings) : undefined);
  }

  /** The plan has a say in the types of a file's columns. */
  async read(alias: string, input: ReferenceInput, plan?: Plan): Promise<ReferenceData> {
    if ('file' in input) {
      const { maxMessageBytes, maxJsonDepth } = this.settings;
      const reading = { maxMessageBytes, maxJsonDepth, note() {} };
      return { records: await referenceRecords(alias, queryFileOf(input.file), reading, plan && new CsvTyping(plan)) };
    }
    const { dataSet } = input;
    return getOrAdd(this.#reading, dataSet, () => this.#dataSet(dataSet).finally(() => this.#reading.delete(dataSet)));
  }

  /** Refuses what `read` would. A transaction sees definitions, and holds locks, that no other connection could. */
  async check(sql: Sql, alias: string, input: ReferenceInput, plan: Plan): Promise<void> {
    if ('file' in input) return void (await this.read(alias, input, plan));
    const { setName } = await this.#withDataSet(input.dataSet, sql);
    const over = await sql.rows(
      `SELECT FROM (SELECT sum(length(row_to_json(whole)::text)) OVER (ROWS UNBOUNDED PRECEDING) AS size
                    FROM ${viewName(setName)} whole) sizes WHERE size > $1 LIMIT 1`,
      [this.settings.maxJobStateBytes],
    );
    if (over.length > 0) throw this.#tooLarge(setName);
  }

  async #withDataSet(name: string, sql: Sql) {
    const stored = await this.definitions.get(name, sql);
    if (stored.definition.dataSet) return stored;
    throw new TidegateError('job.invalid', `The definition "${name}" has no data set to join.`);
  }

  #tooLarge(setName: string): TidegateError {
    const limit = `the limit of ${this.settings.maxJobStateBytes} bytes for reference data`;
    return new TidegateError('reference.too_large', `The data set "${setName}" is over ${limit}.`);
  }

  async #dataSet(name: string): Promise<ReferenceData> {
    const stored = await this.#withDataSet(name, this.database);
    // Each change of a row gives it the id of a newer transaction.
    const rows = await this.database.value<string>(
      `SELECT count(*) || '/' || coalesce(sum(xmin::text::bigint), 0) AS rows FROM ${tableName(stored.id)}`,
    );
    const version = `${stored.id}/${stored.version}/${rows}`;
    const known = this.#latest.get(name)?.deref();
    if (known?.version === version) return known;
    const data = { records: await this.#rowsOf(stored.setName), version };
    this.#latest.set(name, new WeakRef(data));
    return data;
  }

  async #rowsOf(setName: string): Promise<SqlRecord[]> {
    const { maxJsonDepth, maxJobStateBytes, maxQuerySeconds: seconds } = this.settings;
    const reader = new JsonReader(2 * maxJsonDepth);
    const query = { text: `SELECT row_to_json(whole) FROM ${viewName(setName)} whole ORDER BY "_Id"`, values: [] };
    const records: SqlRecord[] = [];
    let size = 0;
    for await (const rows of this.database.cursors.read(query, { signal: new AbortController().signal, seconds })) {
      for (const row of rows) {
        const text = must(row[0], 'each row has its JSON');
        if ((size += text.length) > maxJobStateBytes) throw this.#tooLarge(setName);
        records.push(reader.read(text) as SqlRecord);
      }
    }
    return records;
  }
}
