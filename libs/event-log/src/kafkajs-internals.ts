// The only file that touches kafkajs's internals. kafkajs is pinned, and the hub tests beside this hold it to that.
import { createRequire } from 'node:module';
import net from 'node:net';
import tls from 'node:tls';
import kafkajs, { type Broker, type Cluster, type ISocketFactoryArgs, type KafkaConfig } from 'kafkajs';
import type { Call } from './protocol.js';
import { ReplyFrames } from './reply-frames.js';

export type KafkaOptions = Pick<KafkaConfig, 'brokers' | 'ssl' | 'sasl'>;

interface BrokerInternals {
  connectionPool: { send(exchange: { request: object; response: object }): Promise<unknown> };
  initProducerId(request: { transactionalId: null; transactionTimeout: number }): Promise<{ producerId: string }>;
  createTopics(request: { topics: kafkajs.ITopicConfig[]; timeout: number }): Promise<unknown>;
  createAcls(request: { acl: kafkajs.AclEntry[] }): Promise<unknown>;
  describeConfigs: kafkajs.Admin['describeConfigs'];
  alterConfigs(request: { resources: kafkajs.IResourceConfig[] }): Promise<unknown>;
  deleteTopics(request: { topics: string[]; timeout: number }): Promise<unknown>;
  listOffsets(request: { replicaId?: number; topics: object[] }): Promise<{
    responses: { partitions: { partition: number; offset: string }[] }[];
  }>;
}
export type KafkaBroker = Pick<Broker, 'metadata'> & BrokerInternals;

const internal = (path: string): unknown => createRequire(import.meta.url)(`kafkajs/src/${path}`);
const { createErrorFromCode } = internal('protocol/error') as { createErrorFromCode: (code: number) => Error };

const { prototype: requestQueue } = internal('network/requestQueue') as {
  prototype: { pending: unknown[]; scheduleCheckPendingRequests: () => void };
};

// Unwrapped, this sets a 1 ms timer for ever on every idle connection.
const schedule = requestQueue.scheduleCheckPendingRequests;
requestQueue.scheduleCheckPendingRequests = function (this: typeof requestQueue) {
  if (this.pending.length > 0) schedule.call(this);
};

const { prototype: connection } = internal('network/connection') as {
  prototype: { chunks: Buffer[]; bytesBuffered: number; processData: (bytes: Buffer) => void };
};

// Unwrapped, this copies each reply to join it to what the last one left, even if that is nothing.
const { processData } = connection;
connection.processData = function (this: typeof connection, bytes) {
  processData.call(this, bytes);
  if (this.bytesBuffered === 0) this.chunks = [];
};

export const brokerError = createErrorFromCode;

/** A set of connections to the cluster. */
export class Session {
  readonly #sockets = new Set<net.Socket>();
  readonly #cluster: Cluster;
  readonly #leaders = new Map<string, number[]>();
  #connected: Promise<void> | undefined;
  #ended = false;

  constructor(options: KafkaOptions) {
    const kafka = new kafkajs.Kafka({
      ...options,
      clientId: 'tidegate',
      logLevel: kafkajs.logLevel.NOTHING,
      connectionTimeout: 5000,
      // Its own retries would hide an outage, and its timeouts poll. `KafkaLink` does both jobs.
      retry: { retries: 0 },
      enforceRequestTimeout: false,
      socketFactory: (target) => this.#dial(target),
    });
    const factory = Object.getOwnPropertySymbols(kafka).find(({ description }) =>
      description?.endsWith('createCluster'),
    )!;
    const createCluster = Reflect.get(kafka, factory) as (options: object) => Cluster;
    this.#cluster = createCluster({ metadataMaxAge: 300_000, allowAutoTopicCreation: false });
  }

  async anyBroker(): Promise<KafkaBroker> {
    await (this.#connected ??= this.#cluster.connect().then(() => this.#cluster.refreshMetadata()));
    return (await this.#cluster.findControllerBroker()) as unknown as KafkaBroker;
  }

  /** The node that leads each partition of the topic, by partition. */
  async lookUpLeaders(topic: string): Promise<number[]> {
    const { topicMetadata } = await (await this.anyBroker()).metadata([topic]);
    const leaders: number[] = [];
    for (const { partitionId, leader } of topicMetadata[0]!.partitionMetadata) leaders[partitionId] = leader;
    return leaders;
  }

  /** As first looked up. When one has moved, its old node refuses the request, and that ends the session. */
  async leaders(topic: string): Promise<number[]> {
    if (!this.#leaders.has(topic)) this.#leaders.set(topic, await this.lookUpLeaders(topic));
    return this.#leaders.get(topic)!;
  }

  async broker(node: number | undefined): Promise<KafkaBroker> {
    return (await this.#cluster.findBroker({ nodeId: String(node) })) as unknown as KafkaBroker;
  }

  async send<Reply>(node: number | undefined, call: Call<Reply>): Promise<Reply> {
    const { connectionPool } = await this.broker(node);
    const reply = await connectionPool.send({
      request: { ...call.api, encode: () => ({ buf: call.request, buffer: call.request }) },
      response: { decode: (bytes: Buffer) => bytes, parse: (bytes: Buffer) => bytes },
    });
    return call.decode(reply as Buffer);
  }

  end(): void {
    this.#ended = true;
    // kafkajs lets go of a socket on its error, not on its close.
    for (const socket of this.#sockets) socket.destroy(new Error('The session has ended'));
  }

  #dial({ host, port, ssl, onConnect }: ISocketFactoryArgs): net.Socket {
    if (this.#ended) throw new Error('The session has ended');
    const frames = new ReplyFrames((frame) => socket.emit('data', frame));
    const callback = (count: number) => {
      try {
        frames.fill(count);
      } catch (error) {
        socket.destroy(error as Error);
      }
      return true;
    };
    const target = { host, port, onread: { buffer: () => frames.room, callback } };
    const socket: net.Socket = ssl
      ? tls.connect({ ...target, ...(net.isIP(host) ? {} : { servername: host }), ...ssl }, onConnect)
      : net.connect(target, onConnect);
    this.#sockets.add(socket);
    return socket.setNoDelay().on('close', () => this.#sockets.delete(socket));
  }
}
