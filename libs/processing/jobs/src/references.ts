import { Inject, Injectable } from '@nestjs/common';
import type { InlineFile, JobInput } from '#core/api';
import { getOrAdd, must, TidegateError } from '#core/base';
import type { FileOptions } from '#core/definitions';
import { DefinitionCatalog, RowVersions, viewName, type Timeline } from '#data/data-sets';
import {
  longestHoldOf,
  CsvTyping,
  JsonReader,
  referenceRecords,
  timeless,
  type Engine,
  type Plan,
  type QueryFile,
  type ReferenceRow,
  type SqlRecord,
} from '#languages/stream-sql';
import { Database, type Sql } from '#platform/postgres';
import { Settings } from '#platform/settings';
import type { HeldTask } from '#streams/leases';
import { policyOf, type JobSpec } from './job.js';
import { lookBackMsOf } from './versions/look-back.js';
import { cover, TaskReferences, tell } from './versions/task-references.js';
import { VersionWindow } from './versions/version-window.js';

export type ReferenceInput = Exclude<JobInput, { stream: string }>;

export const queryFileOf = ({ format, text, ...options }: InlineFile & FileOptions): QueryFile => ({
  format,
  options,
  open: () => [Buffer.from(text)],
});

/** Reads reference data. The tasks of a process share the records of each data set's rows. */
@Injectable()
export class References {
  readonly #asked = new Map<string, Promise<Timeline>>();
  readonly #records = new Map<string, WeakRef<SqlRecord>>();
  readonly #unused = new FinalizationRegistry<string>((key) => {
    if (!this.#records.get(key)?.deref()) this.#records.delete(key);
  });

  constructor(
    private readonly database: Database,
    private readonly definitions: DefinitionCatalog,
    private readonly versions: RowVersions,
    @Inject(Settings) private readonly settings: Settings,
  ) {}

  /** The job's data sets have versions from this transaction on, whether or not the job runs. */
  keepVersions(sql: Sql, groupId: number, { inputs }: JobSpec): Promise<void> {
    const names = Object.values(inputs).flatMap((input) => ('dataSet' in input ? input.dataSet : []));
    return this.versions.keepFor(sql, groupId, names);
  }

  async forTask(plan: Plan, spec: JobSpec, held: HeldTask, signal: AbortSignal): Promise<TaskReferences> {
    const fixed = new Map<string, ReferenceRow[]>();
    const windows = new Map<string, VersionWindow>();
    for (const { name } of plan.references) {
      const input = spec.inputs[name] as ReferenceInput;
      if ('dataSet' in input) {
        // A missing data set shows as the job's problem before any event needs it.
        await this.#timelineOf(input.dataSet);
        windows.set(name, this.#windowOn(input.dataSet, lookBackMsOf(plan, name, policyOf(spec))));
      } else fixed.set(name, timeless(await this.read(name, input, plan)));
    }
    const joinsAtClock = plan.nodes.some((node) => longestHoldOf(node) > 0);
    return new TaskReferences({ fixed, windows, joinsAtClock }, held, signal);
  }

  /** Gives the engine at once what a job would join with events that arrived at these times. It begins no versions. */
  async preview(engine: Engine, plan: Plan, spec: JobSpec, arrivals: readonly number[]): Promise<void> {
    const firstMs = arrivals.reduce((a, b) => Math.min(a, b), Infinity);
    const lastMs = arrivals.reduce((a, b) => Math.max(a, b), -Infinity);
    const fixed = new Map<string, ReferenceRow[]>();
    const windows = new Map<string, VersionWindow>();
    for (const { name } of plan.references) {
      const input = spec.inputs[name] as ReferenceInput;
      if ('dataSet' in input && arrivals.length > 0 && (await this.versions.timelineOf(input.dataSet)))
        windows.set(name, this.#windowOn(input.dataSet, lastMs - firstMs));
      else fixed.set(name, timeless(await this.read(name, input, plan)));
    }
    const signal = AbortSignal.timeout(this.settings.maxQuerySeconds * 1000);
    await cover(windows.values(), lastMs, signal);
    if (signal.aborted)
      throw new TidegateError('reference.unavailable', 'The reference data could not be read in time.');
    tell(engine, { fixed, windows });
  }

  /** Gives a file's rows, or those that a data set has now. The plan has a say in the types of a file's columns. */
  async read(alias: string, input: ReferenceInput, plan: Plan): Promise<SqlRecord[]> {
    if ('dataSet' in input) return this.#rowsOf((await this.#withDataSet(input.dataSet, this.database)).setName);
    const { maxMessageBytes, maxJsonDepth } = this.settings;
    const reading = { maxMessageBytes, maxJsonDepth, note() {} };
    return referenceRecords(alias, queryFileOf(input.file), reading, new CsvTyping(plan));
  }

  /** Refuses what `read` would. A transaction sees definitions, and holds locks, that no other connection could. */
  async check(sql: Sql, alias: string, input: ReferenceInput, plan: Plan): Promise<void> {
    if ('file' in input) return void (await this.read(alias, input, plan));
    const { setName } = await this.#withDataSet(input.dataSet, sql);
    const over = await sql.rows(
      `SELECT FROM (SELECT sum(length(row_to_json(whole.*)::text)) OVER (ROWS UNBOUNDED PRECEDING) AS size
                    FROM ${viewName(setName)} whole) sizes WHERE size > $1 LIMIT 1`,
      [this.settings.maxReferenceBytes],
    );
    if (over.length > 0) throw this.#tooLarge(setName);
  }

  async #withDataSet(name: string, sql: Sql) {
    const stored = await this.definitions.get(name, sql);
    if (stored.definition.dataSet) return stored;
    throw new TidegateError('job.invalid', `The definition "${name}" has no data set to join.`);
  }

  #tooLarge(setName: string): TidegateError {
    const limit = `the limit of ${this.settings.maxReferenceBytes} bytes for reference data`;
    return new TidegateError(
      'reference.too_large',
      `The data set "${setName}" is over ${limit}.`,
      'Raise TIDEGATE_MAX_REFERENCE_BYTES.',
    );
  }

  #windowOn(name: string, lookBackMs: number): VersionWindow {
    const { versions, settings } = this;
    const reader = new JsonReader(2 * settings.maxJsonDepth);
    const recordOf = (key: string, json: string) => {
      const known = this.#records.get(key)?.deref();
      if (known) return known;
      const record = reader.read(json) as SqlRecord;
      this.#records.set(key, new WeakRef(record));
      this.#unused.register(record, key);
      return record;
    };
    const timeline = () => this.#timelineOf(name);
    return new VersionWindow({ name, maxBytes: settings.maxReferenceBytes, versions, timeline, recordOf }, lookBackMs);
  }

  /** Tasks share a question, so a slow writer holds one connection at most. None gets the answer to one that was already out. */
  async #timelineOf(name: string): Promise<Timeline> {
    await Promise.allSettled([this.#asked.get(name)]);
    return getOrAdd(this.#asked, name, () => this.#ask(name).finally(() => this.#asked.delete(name)));
  }

  /** A data set has no versions yet just after an upgrade, or when it has been made anew under a job. */
  async #ask(name: string): Promise<Timeline> {
    for (;;) {
      const timeline = await this.versions.timelineOf(name);
      if (timeline) return timeline;
      await this.#withDataSet(name, this.database);
      await this.versions.begin(name);
    }
  }

  async #rowsOf(setName: string): Promise<SqlRecord[]> {
    const { maxJsonDepth, maxReferenceBytes, maxQuerySeconds: seconds } = this.settings;
    const reader = new JsonReader(2 * maxJsonDepth);
    const query = { text: `SELECT row_to_json(whole.*) FROM ${viewName(setName)} whole ORDER BY "_Id"`, values: [] };
    const records: SqlRecord[] = [];
    let size = 0;
    for await (const rows of this.database.cursors.read(query, { signal: new AbortController().signal, seconds })) {
      for (const row of rows) {
        const text = must(row[0], 'each row has its JSON');
        if ((size += text.length) > maxReferenceBytes) throw this.#tooLarge(setName);
        records.push(reader.read(text) as SqlRecord);
      }
    }
    return records;
  }
}
