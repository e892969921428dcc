import assert from 'node:assert/strict';
import { STRUCTURED_TYPE } from '#cloud-events';
import { EventLog, partitionForKey } from '#event-log';
import { postedHeaders } from '#events';
import { pause } from '#pacing';
import { eventually, unique, type Hub } from '#testing';
import { Averages, type AverageRow } from './averages.js';
import { Flink } from './flink.js';
import { alternate, peakMemory, perSecond, type Finding, type Sizes } from './measure.js';
import { cloudEventAt, readingAt, SOURCES } from './readings.js';

const INPUT = 'readings';
const PARTITIONS = 4;
const EVENTS_A_WRITE = 8000;
/** A stream has no end, so a job closes its last windows only when the log has been silent for this long. */
const SILENCE_MS = 39_000;
const RUN_LIMIT_SECONDS = 300;

const queryInto = (output: string) => `
  SELECT source, System.Timestamp() AS windowEnd, AVG(data.value) AS average
  INTO [${output}] FROM ${INPUT} TIMESTAMP BY time
  WHERE type = 'com.example.temp'
  GROUP BY source, TumblingWindow(second, 1)`;

/** With the keys and headers that posted events have. */
async function fill(log: EventLog, events: number): Promise<void> {
  const writer = log.sharedWriter(INPUT);
  const headers = postedHeaders('bench', STRUCTURED_TYPE);
  for (let first = 0; first < events; first += EVENTS_A_WRITE) {
    const appends = new Set<Promise<void>>();
    for (let index = first; index < Math.min(events, first + EVENTS_A_WRITE); index++) {
      const key = Buffer.from(readingAt(index).source);
      const body = Buffer.from(cloudEventAt(index));
      appends.add(writer.append(partitionForKey(key, PARTITIONS), { key, headers, body }));
    }
    await Promise.all(appends);
  }
}

async function rowsIn(log: EventLog, stream: string): Promise<AverageRow[]> {
  const ends = await log.offsetsAt(stream, 'latest');
  const count = ends.reduce((sum, end) => sum + end);
  const reader = log.reader(ends.map((_, partition) => ({ stream, partition, offset: 0 })));
  const rows: AverageRow[] = [];
  try {
    while (rows.length < count)
      for (const { records } of await reader.read())
        for (const { body } of records) rows.push(JSON.parse(body.toString()) as AverageRow);
    return rows;
  } finally {
    reader.close();
  }
}

/** The one-second average of each source, from Kafka into Kafka. */
export async function measureAverage(hub: Hub, { runs, events = 5_000_000 }: Sizes): Promise<Finding> {
  const log = new EventLog(hub.kafka.options, console);
  const flink = new Flink(hub, `tidegate.${INPUT}`);

  async function newOutput(): Promise<string> {
    const name = unique('averages');
    await hub.post('/api/streams', { name, partitions: PARTITIONS });
    return name;
  }

  const written = (stream: string, { count }: Averages) =>
    eventually(async () => {
      const rows = (await log.offsetsAt(stream, 'latest')).reduce((sum, end) => sum + end);
      assert.ok(rows >= count, `${stream} has ${rows} of ${count} rows.`);
    }, RUN_LIMIT_SECONDS);

  async function runJob(expected: Averages, partitionKey?: string): Promise<number> {
    const inputs = { [INPUT]: { stream: INPUT, partitionKey } };
    const name = await newOutput();
    const rate = await perSecond(events, async () => {
      await hub.post('/api/jobs', { name, query: queryInto(name), inputs });
      await written(name, expected);
    });
    await hub.call('DELETE', `/api/jobs/${name}`);
    expected.assertAre(await rowsIn(log, name));
    return rate;
  }

  async function runFlink(expected: Averages): Promise<number> {
    const name = await newOutput();
    const { finished } = await flink.submit(`tidegate.${name}`);
    const [rate] = await Promise.all([perSecond(events, () => written(name, expected)), finished]);
    expected.assertAre(await rowsIn(log, name));
    return rate;
  }

  try {
    await hub.post('/api/streams', { name: INPUT, partitions: PARTITIONS });
    await fill(log, events);
    const silence = pause(SILENCE_MS);
    const [ours, flinks] = [new Averages(events, 'end'), new Averages(events, 'start')];
    await silence;
    return {
      title: `The one-second average of ${SOURCES} sources into Kafka, in events a second: ${events} events a run`,
      ...(await alternate(
        {
          Tidegate: () => runJob(ours, 'source'),
          'Flink SQL': () => runFlink(flinks),
          'Tidegate, as one task': () => runJob(ours),
        },
        runs,
      )),
      peakMb: peakMemory(hub, 'aggregator'),
    };
  } finally {
    await flink.stop();
    log.close();
  }
}
