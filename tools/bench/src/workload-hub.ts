import assert from 'node:assert/strict';
import { copyFileSync, mkdirSync } from 'node:fs';
import path from 'node:path';
import { groupNameOf } from '#core/api';
import { must, pause, sum } from '#core/base';
import { TELEMETRY, type LogRecord, type NewRecord } from '#core/events';
import { EventLog, partitionForKey } from '#platform/kafka';
import { PACKAGE_ROOT } from '#platform/settings';
import { Hub, unique } from '#testing';
import type { Row } from './expected-rows.js';
import { addDevices } from './fleet.js';
import type { Readings } from './readings.js';
import { withChildren } from './usage.js';
import { PARTITIONS, type Consumer } from './workloads.js';

const EVENTS_A_WRITE = 8000;
/** About what a gateway can take. The rule goes by arrival, so a burst would make it hold more readings. */
const EVENTS_A_MS = 100;
/** A stream has no end, so a job closes its last windows only when the log has been silent for this long. */
const SILENCE_MS = 44_000;
const POLL_MS = 50;
/** Asking the API takes CPU time from what is measured, so it is asked less often than Kafka. */
const POLLS_A_LOOK = 20;
const PATIENCE_MS = 300_000;

/** Events by their number. */
export interface Source {
  readonly count: number;
  records(from: number, end: number): Iterable<NewRecord>;
}

/** A consumer in the hub. Its output is a stream of its own name. */
export interface Running {
  readonly name: string;
  readonly section: Consumer['section'];
}

/** A hub that runs workloads. Only the input and the results go past its API, straight to and from Kafka. */
export class WorkloadHub {
  /** `keep` is a folder in which the hub stays, so that the next start finds its streams full and silent. */
  static async start(readings: Readings, workers: number, keep?: string): Promise<WorkloadHub> {
    const args = ['--scale', `aggregator=${workers}`, '--scale', `processor=${workers}`];
    const folder = keep && path.resolve(keep, `${readings.count}-of-${readings.devices}-on-${workers}`);
    const hub = await (folder ? startIn(folder, args) : Hub.start({ args }));
    copyFileSync(path.join(PACKAGE_ROOT, 'tools/bench/src/rule.ts'), hub.folder.path('processors', 'rule.ts'));
    return new WorkloadHub(hub, readings, keep !== undefined);
  }

  readonly log: EventLog;

  private constructor(
    readonly hub: Hub,
    readonly readings: Readings,
    private readonly isKept: boolean,
  ) {
    this.log = new EventLog(hub.kafka.options, console);
  }

  async close(): Promise<void> {
    this.log.close();
    await (this.isKept ? this.hub.down() : this.hub.remove());
  }

  /** Does nothing if the stream is there from an earlier time. */
  async fill(stream = TELEMETRY, source: Source = this.readings): Promise<void> {
    if ((await this.hub.request('GET', `/api/streams/${stream}`)).status === 404) await this.addStream(stream);
    const messages = await this.countOf(stream);
    // Arrays make the messages up to 2% fewer than the events.
    if (messages >= source.count * 0.98) return;
    assert.equal(messages, 0, `${stream} was left half full. Delete ${this.hub.data}.`);
    if (stream === TELEMETRY) await addDevices(this.hub, this.readings.devices);
    await this.write(stream, source);
  }

  async write(stream: string, source: Source): Promise<void> {
    console.error(`Writing ${source.count} events to ${stream}`);
    const startMs = performance.now();
    let stored: Promise<unknown> | undefined;
    for (let first = 0; first < source.count; first += EVENTS_A_WRITE) {
      // Kafka stores one part while the next is made.
      const records = [...source.records(first, Math.min(source.count, first + EVENTS_A_WRITE))];
      await Promise.all([stored, pause(startMs + first / EVENTS_A_MS - performance.now())]);
      stored = this.append(stream, records);
      await pause(1);
    }
    await stored;
  }

  append(stream: string, records: Iterable<NewRecord>): Promise<unknown> {
    const writer = this.log.sharedWriter(stream);
    const appends = new Set<Promise<void>>();
    for (const record of records)
      appends.add(writer.append(partitionForKey(must(record.key, 'each event has a key'), PARTITIONS), record));
    return Promise.all(appends);
  }

  async untilSilent(stream: string): Promise<void> {
    const older = async () => sum(await this.log.offsetsAt(stream, new Date(Date.now() - SILENCE_MS)));
    while ((await older()) < (await this.countOf(stream))) await pause(250);
  }

  async countOf(stream: string): Promise<number> {
    return sum(await this.log.offsetsAt(stream, 'latest'));
  }

  async addStream(name = unique('results')): Promise<string> {
    await this.hub.post('/api/streams', { name, partitions: PARTITIONS });
    return name;
  }

  async deleteStream(name: string): Promise<void> {
    await this.hub.call('DELETE', `/api/streams/${name}`);
  }

  /** One hub file creates them all, so they begin together. Each is named as its output. */
  async begin(consumers: ReadonlyMap<string, Consumer>, input = TELEMETRY, start = 'earliest'): Promise<Running[]> {
    const file: Record<string, object[]> = {};
    for (const [name, consumer] of consumers)
      (file[consumer.section] ??= []).push({ name, start, ...consumer.entry({ input, output: name }, this.readings) });
    await this.hub.post('/api/apply', { file });
    return [...consumers].map(([name, { section }]) => ({ name, section }));
  }

  async end({ section, name }: Running): Promise<void> {
    await this.hub.call('DELETE', `/api/${section}/${name}`);
  }

  /** The workers that run such a consumer, with their child processes. */
  pidsFor({ section }: Pick<Consumer, 'section'>): number[] {
    return withChildren(this.hub.pids(section === 'jobs' ? 'aggregator' : 'processor'));
  }

  /** Fails if the consumer has a problem or a dead letter. */
  async lagOf({ section, name }: Running): Promise<number> {
    const { lag, problem, latestDeadLetterReason } = await this.hub.group(
      section === 'routes' ? groupNameOf(name) : name,
    );
    const fault = problem ?? latestDeadLetterReason;
    assert.ok(!fault, `${name}: ${fault}`);
    return lag ?? Infinity;
  }

  /** Gives the lag that it has come to. */
  async untilLag(running: Running, atMost: number): Promise<number> {
    let lag = Infinity;
    await until(`${running.name} to catch up`, 2 * POLL_MS, async () => (lag = await this.lagOf(running)) <= atMost);
    return lag;
  }

  /** With `writer`, it fails as soon as that is in trouble. */
  untilHolds(stream: string, count: number, writer?: Running): Promise<void> {
    let polls = 0;
    return until(`${count} messages in ${stream}`, POLL_MS, async () => {
      if (writer && ++polls % POLLS_A_LOOK === 0) await this.lagOf(writer);
      return (await this.countOf(stream)) >= count;
    });
  }

  /** All that the stream holds now, in parts. */
  async *recordsIn(stream: string): AsyncGenerator<readonly LogRecord[]> {
    for (const [partition, end] of (await this.log.offsetsAt(stream, 'latest')).entries())
      for await (const { records } of this.log.slicesIn({ stream, partition, offset: 0, end })) yield records;
  }

  async *rowsIn(stream: string, unpack?: (message: Row) => Row[]): AsyncGenerator<Row[]> {
    for await (const records of this.recordsIn(stream)) {
      const messages = records.map(({ body }) => JSON.parse(body.toString()) as Row);
      yield unpack ? messages.flatMap(unpack) : messages;
    }
  }

  /** Gives a row for each device that has a command waiting, and empties its queue. */
  async takeCommands(): Promise<Row[]> {
    const query = 'SELECT deviceId AS device FROM devices WHERE cloudToDeviceMessageCount > 0';
    const all = [];
    for (;;) {
      const rows = await this.hub.post<{ device: string }[]>('/devices/query', { query });
      if (rows.length === 0) return all;
      for (const { device } of rows) await this.hub.call('DELETE', `/devices/${device}/commands`);
      all.push(...rows);
    }
  }
}

async function until(what: string, everyMs: number, holds: () => Promise<boolean>): Promise<void> {
  const deadlineMs = performance.now() + PATIENCE_MS;
  while (!(await holds())) {
    assert.ok(performance.now() < deadlineMs, `Waited in vain for ${what}.`);
    await pause(everyMs);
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
