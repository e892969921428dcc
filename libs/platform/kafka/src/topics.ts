import { groupBy, itemAt, TidegateError } from '#core/base';
import { createTopics } from './admin-protocol.js';
import { brokerError, type Session } from './kafkajs-internals.js';
import { ERROR } from './protocol.js';
import { RIGHTS_REMEDY } from './refusals.js';
import { topicConfigs, type TopicConfig } from './topic-settings.js';

export const DEFINITION_STREAM_PREFIX = 'data.';

/** Definitions' topics have a prefix of their own, so that a right to read plain streams never covers them. */
export const topicOf = (stream: string): string =>
  `tidegate${stream.startsWith(DEFINITION_STREAM_PREFIX) ? '-' : '.'}${stream}`;

const TIMEOUT_MS = 8000;
const TOPIC_RESOURCE = 2;

export interface StreamShape {
  readonly name: string;
  readonly partitions: number;
  /** Null keeps events for ever. */
  readonly retentionDays: number | null;
}

/** Returns whether it is new. */
export async function createTopic(
  session: Session,
  { name, partitions, retentionDays }: StreamShape,
  listedBrokers: number,
): Promise<boolean> {
  const topic = topicOf(name);
  // Metadata leaves out a broker that is down just now, and the topic would be short of a replica for good.
  const replicas = Math.min(3, Math.max(listedBrokers, (await session.brokers()).length));
  return withinPolicy(retentionDays, replicas, async (config) => {
    const request = createTopics({ topic, partitions, replicas, config }, TIMEOUT_MS);
    const { errorCode, reason } = await session.sendToAny(request);
    if (errorCode === ERROR.none || errorCode === ERROR.topicExists) return errorCode === ERROR.none;
    const error = brokerError(errorCode);
    throw Object.assign(error, { message: `${topic}: ${reason ?? error.message}` });
  });
}

export async function changeRetention(session: Session, { name, retentionDays }: StreamShape): Promise<void> {
  const broker = await session.anyBroker();
  const { partitions } = await session.describe(topicOf(name));
  // This call resets whatever it does not name.
  await withinPolicy(retentionDays, itemAt(partitions, 0).replicas, (config) => {
    const configEntries = Object.entries(config).map(([name, value]) => ({ name, value }));
    return broker.alterConfigs({ resources: [{ type: TOPIC_RESOURCE, name: topicOf(name), configEntries }] });
  });
}

async function withinPolicy<Result>(
  retentionDays: number | null,
  replicas: number,
  apply: (config: TopicConfig) => Promise<Result>,
): Promise<Result> {
  const { wanted, modest } = topicConfigs(retentionDays, replicas);
  try {
    return await apply(wanted);
  } catch (error) {
    ignore('POLICY_VIOLATION')(error as Error);
    return apply(modest);
  }
}

/** The bits of Kafka's ACL operations. */
const RIGHT = { read: 1 << 3, write: 1 << 4, describe: 1 << 8 };
const READABLE_COMPRESSIONS = ['producer', 'uncompressed', 'gzip'];

/** Why a topic that exists cannot hold a stream. It would otherwise show only once events arrive. */
export async function obstacleTo(session: Session, stream: string): Promise<TidegateError | undefined> {
  const topic = topicOf(stream);
  const { rights } = await session.describe(topic, { withRights: true });
  // Whoever gets this far may describe the topic, so a broker that denies it tells no rights at all.
  const missing = (['read', 'write'] as const).find((right) => rights & RIGHT.describe && !(rights & RIGHT[right]));
  if (missing)
    return new TidegateError('kafka.forbidden', `TIDEGATE_KAFKA_USERNAME may not ${missing} ${topic}.`, RIGHTS_REMEDY);

  const resources = [{ type: TOPIC_RESOURCE, name: topic, configNames: ['compression.type'] }];
  const broker = await session.anyBroker();
  const described = await broker
    .describeConfigs({ resources, includeSynonyms: false })
    .catch(ignore('TOPIC_AUTHORIZATION_FAILED'));
  const compression = described?.resources[0]?.configEntries[0]?.configValue;
  if (!compression || READABLE_COMPRESSIONS.includes(compression)) return undefined;
  return new TidegateError(
    'kafka.invalid',
    `In the Kafka of TIDEGATE_KAFKA_BROKERS, ${topic} has the compression.type ${compression}, which the hub cannot read.`,
    'Set it to producer.',
  );
}

export async function deleteTopic(session: Session, stream: string): Promise<void> {
  const broker = await session.anyBroker();
  await broker
    .deleteTopics({ topics: [topicOf(stream)], timeout: TIMEOUT_MS })
    .catch(ignore('UNKNOWN_TOPIC_OR_PARTITION'));
}

/** kafkajs wraps the errors of some calls in a list. */
const ignore =
  (type: string) =>
  (error: Error & { type?: string; errors?: (Error & { type?: string })[] }): undefined => {
    const cause = error.errors?.[0] ?? error;
    if (cause.type !== type) throw cause;
  };

export type StartPoint = 'earliest' | 'latest' | Date;

/** The offset of `point` in each partition. A time after the last event gives the end. */
export async function offsetsAt(session: Session, stream: string, point: StartPoint): Promise<number[]> {
  if (!(point instanceof Date)) return listOffsets(session, stream, point === 'earliest' ? -2 : -1);
  // The end is read first, so that an event appended between the two calls is not passed over.
  const ends = await listOffsets(session, stream, -1);
  const offsets = await listOffsets(session, stream, Math.max(0, point.getTime()));
  return offsets.map((offset, partition) => (offset < 0 ? itemAt(ends, partition) : offset));
}

/** Kafka tells this reader of events that are not yet flushed or replicated too. */
const DEBUGGING_REPLICA = -2;

export const stampedEnds = (session: Session, stream: string): Promise<number[]> =>
  listOffsets(session, stream, -1, DEBUGGING_REPLICA);

async function listOffsets(session: Session, stream: string, timestamp: number, replicaId?: number): Promise<number[]> {
  const topic = topicOf(stream);
  // The stream may have been made anew since the last call, with other partitions.
  const leaders = await session.lookUpLeaders(topic);
  const offsets: number[] = [];
  for (const [node, led] of groupBy(leaders.keys(), (partition) => leaders[partition])) {
    const partitions = led.map((partition) => ({ partition, timestamp }));
    const broker = await session.broker(node);
    const { responses } = await broker.listOffsets({ replicaId, topics: [{ topic, partitions }] });
    for (const { partition, offset } of itemAt(responses, 0).partitions) offsets[partition] = Number(offset);
  }
  return offsets;
}
