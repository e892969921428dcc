import { ExpectedRows, lastOfEach } from './expected-rows.js';
import { JavaPeer } from './java-peer.js';
import { alternate, PEAK, perSecond, RATE, ratios, type Finding, type Options, type Sample } from './measure.js';
import { flinkJob, kafkaStreamsJob } from './peer-jobs.js';
import { QUERIES, type Query } from './queries.js';
import { Readings } from './readings.js';
import { SqlHub } from './sql-hub.js';
import { suite } from './suite.js';
import { withPeak } from './usage.js';

const OURS = 'Tidegate';
const KEYED = 'Tidegate, told the partition key';
const FLINK = 'Flink SQL';
const STREAMS = 'Kafka Streams';

interface Field {
  readonly sql: SqlHub;
  readonly flink: JavaPeer | undefined;
}

/** Each query from Kafka into Kafka, on two aggregators. */
export const SQL_PATHS = suite<Field>(
  async ({ events = 3_000_000, scale, keep, hasPeers }) => {
    const sql = await SqlHub.start(new Readings(events, scale), 2, keep);
    return { sql, flink: hasPeers ? new JavaPeer('flink', sql.hub) : undefined };
  },
  async ({ sql, flink }) => {
    await flink?.stop();
    await sql.close();
  },
  Object.fromEntries(
    Object.entries(QUERIES).map(([path, query]) => [path, (field, options) => measureQuery(query, field, options)]),
  ),
);

async function measureQuery(query: Query, { sql, flink }: Field, { runs, hasPeers }: Options): Promise<Finding> {
  const { hub, input, readings } = sql;
  const { title, timesFlink } = query;
  const expected = new ExpectedRows(query, readings);
  const rateOf = async (work: () => Promise<unknown>): Promise<Sample> => ({
    [RATE]: await perSecond(readings.count, work),
  });

  function runOurs(partitionKey?: string): Promise<Sample> {
    return withPeak(hub.pids('aggregator'), () => sql.runJobs({ query, expected, partitionKey }, rateOf));
  }

  function runFlink(peer: JavaPeer): Promise<Sample> {
    const run = async (output: string) => {
      const { finished } = await peer.start(flinkJob({ hub, input, output }, query.flink, expected.columns));
      return (await Promise.all([rateOf(() => sql.written(output, expected)), finished]))[0];
    };
    return withPeak([peer.pid], () => sql.checked(run, (rows) => expected.assertAre(rows)));
  }

  function runStreams(peer: JavaPeer): Promise<Sample> {
    const run = async (output: string) => {
      const { finished } = await peer.start(kafkaStreamsJob({ hub, input, output }, readings.count));
      return rateOf(() => finished);
    };
    return withPeak([peer.pid], () => sql.checked(run, (rows) => expected.assertAre(lastOfEach(rows))));
  }

  const isHeadline = hasPeers && query === QUERIES.average;
  const streams = isHeadline && new JavaPeer('kafka-streams', hub);
  // The peers go first, since they need no silence.
  const contenders = {
    [FLINK]: flink !== undefined && (() => runFlink(flink)),
    [STREAMS]: streams && (() => runStreams(streams)),
    [OURS]: () => runOurs(),
    [KEYED]: query === QUERIES.join && (() => runOurs('source')),
  };
  const figures = await alternate(contenders, runs).finally(() => streams && streams.stop());
  const memory = (to: string) => ({
    name: `Its memory, to ${to}`,
    of: OURS,
    to,
    unit: PEAK,
    target: { atMost: 0.333 },
  });
  return {
    title: `${title}: ${readings.count} events of ${readings.sources} sources give ${expected.count} rows`,
    figures,
    outcomes: ratios(
      figures,
      { name: `${title}, to ${FLINK}`, of: OURS, to: FLINK, target: { atLeast: timesFlink } },
      { name: `${title}, to ${STREAMS}`, of: OURS, to: STREAMS, target: { atLeast: 4 } },
      ...(isHeadline ? [memory(FLINK), memory(STREAMS)] : []),
    ),
  };
}
