import assert from 'node:assert/strict';
import { mkdirSync } from 'node:fs';
import path from 'node:path';
import { pause, sum } from '#core/base';
import { policyHeaders, postedProperties, STRUCTURED_TYPE } from '#core/events';
import { EventLog, partitionForKey } from '#platform/kafka';
import { eventually, Hub, range, unique } from '#testing';
import type { ExpectedRows, WrittenRow } from './expected-rows.js';
import type { Query } from './queries.js';
import type { Readings } from './readings.js';

const PARTITIONS = 4;
const EVENTS_A_WRITE = 8000;
/** About what a gateway can take. A job's time passes by seconds of arrival, so a burst would make it hold more rows. */
const EVENTS_A_MS = 100;
/** A stream has no end, so a job closes its last windows only when the log has been silent for this long. */
const SILENCE_MS = 44_000;
const RUN_LIMIT_SECONDS = 300;

interface Run {
  readonly query: Query;
  readonly expected: ExpectedRows;
  readonly jobs?: number;
  readonly partitionKey?: string;
}

/** A hub with a stream of readings, for jobs to read from its start. */
export class SqlHub {
  /** `keep` is a folder in which the hub stays, so that the next start finds the stream full and silent. */
  static async start(readings: Readings, aggregators: number, keep: string | undefined): Promise<SqlHub> {
    const args = ['--scale', `aggregator=${aggregators}`];
    const hub = await (keep ? startIn(path.resolve(keep, `${aggregators}-aggregators`), args) : Hub.start({ args }));
    const started = new SqlHub(hub, readings, keep !== undefined);
    await started.#fill().catch(async (error) => {
      await started.close();
      throw error;
    });
    return started;
  }

  readonly input: string;
  readonly #log: EventLog;

  private constructor(
    readonly hub: Hub,
    readonly readings: Readings,
    private readonly isKept: boolean,
  ) {
    this.input = `readings-${readings.count}-of-${readings.sources}`;
    this.#log = new EventLog(hub.kafka.options, console);
  }

  /** Gives `run` new streams to fill, and then checks what each holds. */
  async checked<Result>(
    run: (...outputs: string[]) => Promise<Result>,
    check: (rows: WrittenRow[]) => void,
    count = 1,
  ): Promise<Result> {
    const outputs = range(count).map(() => unique('results'));
    for (const name of outputs) await this.hub.post('/api/streams', { name, partitions: PARTITIONS });
    const result = await run(...outputs);
    for (const output of outputs) {
      check(await this.#rowsIn(output));
      await this.hub.call('DELETE', `/api/streams/${output}`);
    }
    return result;
  }

  /** `measure` is given the work from creating the jobs until Kafka holds their last rows. */
  async runJobs<Result>(
    { query, expected, jobs = 1, partitionKey }: Run,
    measure: (work: () => Promise<void>) => Promise<Result>,
  ): Promise<Result> {
    const { hub } = this;
    const job = { ...query.terms, query: query.tidegate, inputs: { readings: { stream: this.input, partitionKey } } };
    const run = (...names: string[]) =>
      measure(async () => {
        for (const name of names) await hub.post('/api/jobs', { name, ...job, outputs: { output: { stream: name } } });
        for (const name of names) await this.written(name, expected);
      }).finally(async () => {
        for (const name of names) await hub.request('DELETE', `/api/jobs/${name}`);
      });
    await this.#untilSilent();
    return this.checked(run, (rows) => expected.assertAre(rows), jobs);
  }

  written(stream: string, { count }: ExpectedRows): Promise<void> {
    return eventually(async () => {
      const rows = await this.#countOf(stream);
      assert.ok(rows >= count, `${stream} has ${rows} of ${count} rows.`);
    }, RUN_LIMIT_SECONDS);
  }

  async close(): Promise<void> {
    this.#log.close();
    await (this.isKept ? this.hub.down() : this.hub.remove());
  }

  async #untilSilent(): Promise<void> {
    const since = () => this.#log.offsetsAt(this.input, new Date(Date.now() - SILENCE_MS));
    while (sum(await since()) < this.readings.count) await pause(250);
  }

  async #countOf(stream: string): Promise<number> {
    return sum(await this.#log.offsetsAt(stream, 'latest'));
  }

  /** With the keys and headers that posted events have. */
  async #fill(): Promise<void> {
    const { hub, input, readings } = this;
    if ((await hub.request('GET', `/api/streams/${input}`)).status === 404) {
      await hub.post('/api/streams', { name: input, partitions: PARTITIONS });
      const writer = this.#log.sharedWriter(input);
      const headers = policyHeaders('bench', postedProperties(STRUCTURED_TYPE));
      const startMs = performance.now();
      for (let first = 0; first < readings.count; first += EVENTS_A_WRITE) {
        await pause(startMs + first / EVENTS_A_MS - performance.now());
        const appends = new Set<Promise<void>>();
        for (let index = first; index < Math.min(readings.count, first + EVENTS_A_WRITE); index++) {
          const key = Buffer.from(readings.at(index).source);
          const body = Buffer.from(readings.cloudEventAt(index));
          appends.add(writer.append(partitionForKey(key, PARTITIONS), { key, headers, body }));
        }
        await Promise.all(appends);
      }
    }
    assert.equal(await this.#countOf(input), readings.count, `${input} was left half full. Delete ${hub.data}.`);
  }

  async #rowsIn(stream: string): Promise<WrittenRow[]> {
    const ends = await this.#log.offsetsAt(stream, 'latest');
    const reader = this.#log.reader(ends.map((_, partition) => ({ stream, partition, offset: 0 })));
    const rows: WrittenRow[] = [];
    try {
      while (rows.length < sum(ends))
        for (const { records } of await reader.read())
          for (const { body } of records) rows.push(JSON.parse(body.toString()) as WrittenRow);
      return rows;
    } finally {
      reader.close();
    }
  }
}

async function startIn(folder: string, args: string[]): Promise<Hub> {
  mkdirSync(folder, { recursive: true });
  const hub = new Hub(folder);
  await hub.up({ args }).catch(async (error) => {
    await hub.down();
    throw error;
  });
  return hub;
}
