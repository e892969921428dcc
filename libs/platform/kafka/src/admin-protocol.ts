// The two requests that kafkajs gets wrong for a cluster that is shared: https://kafka.apache.org/protocol#protocol_messages
import { ByteReader, ByteWriter } from '#core/events';
import type { Call } from './protocol.js';

export const METADATA_KEY = 3;
/** The first version that tells what the client may do with a topic. */
const RIGHTS_VERSION = 8;
const OLDEST_VERSION = 5;

export interface PartitionMetadata {
  readonly errorCode: number;
  readonly partition: number;
  /** It is negative while there is none. */
  readonly leader: number;
  readonly replicas: number;
}

export interface TopicMetadata {
  readonly errorCode: number;
  readonly partitions: readonly PartitionMetadata[];
  /** A bit for each of Kafka's ACL operations, or none if they were not asked for or told. */
  readonly rights: number;
}

export interface Metadata {
  readonly brokers: readonly { nodeId: number; host: string; port: number; rack: string | null }[];
  readonly controllerId: number;
  readonly topics: readonly TopicMetadata[];
}

/** Asks for these topics alone. kafkajs takes an empty list for all topics, and throws on a fault in any of them. */
export function metadata(topics: readonly string[], newestVersion = OLDEST_VERSION): Call<Metadata> {
  const hasRights = newestVersion >= RIGHTS_VERSION;
  const request = new ByteWriter();
  request.array(topics, (topic) => request.string(topic));
  request.int8(0); // no topic is created
  if (hasRights) request.int8(0).int8(1); // the rights to the topics, and not to the cluster
  return {
    api: { apiName: 'Metadata', apiKey: METADATA_KEY, apiVersion: hasRights ? RIGHTS_VERSION : OLDEST_VERSION },
    request: request.finish(),
    decode(bytes) {
      // The reply begins with the throttle time.
      const reply = new ByteReader(bytes, 4);
      const brokers = reply.array(() => ({
        nodeId: reply.int32(),
        host: reply.string(),
        port: reply.int32(),
        rack: nullableString(reply),
      }));
      nullableString(reply); // cluster id
      return { brokers, controllerId: reply.int32(), topics: reply.array(() => readTopic(reply, hasRights)) };
    },
  };
}

function readTopic(reply: ByteReader, hasRights: boolean): TopicMetadata {
  const countNodes = () => reply.array(() => reply.int32()).length;
  const errorCode = reply.int16();
  reply.string();
  reply.skip(1); // whether it is internal
  const partitions = reply.array(() => {
    const head = { errorCode: reply.int16(), partition: reply.int32(), leader: reply.int32() };
    if (hasRights) reply.skip(4); // leader epoch
    const replicas = countNodes();
    countNodes(); // in sync
    countNodes(); // offline
    return { ...head, replicas };
  });
  return { errorCode, partitions, rights: hasRights ? reply.int32() : 0 };
}

export interface NewTopic {
  readonly topic: string;
  readonly partitions: number;
  readonly replicas: number;
  readonly config: Readonly<Record<string, string>>;
}

/** kafkajs drops the text of a refusal, which alone names the setting that the broker objects to. */
export function createTopics(
  { topic, partitions, replicas, config }: NewTopic,
  timeoutMs: number,
): Call<{ errorCode: number; reason: string | null }> {
  const request = new ByteWriter().int32(1).string(topic).int32(partitions).int16(replicas);
  request.int32(0); // the broker assigns the replicas
  request.array(Object.entries(config), ([name, value]) => request.string(name).string(value));
  request.int32(timeoutMs).int8(0); // not a dry run
  return {
    api: { apiName: 'CreateTopics', apiKey: 19, apiVersion: 3 },
    request: request.finish(),
    decode(bytes) {
      // The reply begins with the throttle time and the count of topics.
      const reply = new ByteReader(bytes, 8);
      reply.string();
      return { errorCode: reply.int16(), reason: nullableString(reply) };
    },
  };
}

function nullableString(reply: ByteReader): string | null {
  const length = reply.int16();
  return length < 0 ? null : reply.raw(length).toString();
}
