// The only file that touches kafkajs's internals. kafkajs is pinned, and the hub tests beside this hold it to that.
import { createRequire } from 'node:module';
import net from 'node:net';
import tls from 'node:tls';
import kafkajs, { type Cluster, type ISocketFactoryArgs, type KafkaConfig } from 'kafkajs';
import { itemAt, must, sum } from '#core/base';
import { ByteWriter } from '#core/events';
import { metadata, METADATA_KEY, type Metadata, type TopicMetadata } from './admin-protocol.js';
import { ERROR, type Call } from './protocol.js';
import { ReplyFrames } from './reply-frames.js';

export type KafkaOptions = Pick<KafkaConfig, 'brokers' | 'ssl' | 'sasl'>;

interface KafkaBroker {
  versions: Partial<Record<number, { maxVersion: number }>>;
  connectionPool: { getConnectionByRequest(exchange: { request: { apiKey: number } }): Promise<Connection> };
  initProducerId(request: { transactionalId: null; transactionTimeout: number }): Promise<{ producerId: string }>;
  createAcls(request: { acl: kafkajs.AclEntry[] }): Promise<unknown>;
  describeConfigs: kafkajs.Admin['describeConfigs'];
  alterConfigs(request: { resources: kafkajs.IResourceConfig[] }): Promise<unknown>;
  deleteTopics(request: { topics: string[]; timeout: number }): Promise<unknown>;
  listOffsets(request: { replicaId?: number; topics: object[] }): Promise<{
    responses: { partitions: { partition: number; offset: string }[] }[];
  }>;
}

interface Connection {
  chunks: Buffer[];
  readonly bytesBuffered: number;
  processData(bytes: Buffer): void;
  isAuthenticated(): boolean;
  authenticate(): Promise<void>;
  failIfNotConnected(): void;
  nextCorrelationId(): number;
  readonly socket: net.Socket;
  readonly requestQueue: {
    readonly pending: unknown[];
    scheduleCheckPendingRequests(): void;
    push(request: { entry: object; expectResponse: true; sendRequest(): void }): void;
  };
}

interface BrokerPool {
  createBroker: (options: object) => KafkaBroker;
  readonly connectionPoolBuilder: { build: (address?: object) => Promise<{ pool: Connection[] }> };
}

export const { createErrorFromCode: brokerError } = createRequire(import.meta.url)('kafkajs/src/protocol/error') as {
  createErrorFromCode: (code: number) => Error & { type: string };
};

export async function listedBrokers({ brokers }: KafkaOptions): Promise<string[]> {
  return [...new Set(typeof brokers === 'function' ? await brokers() : brokers)];
}

const CLIENT_ID = 'tidegate';

/** This takes the place of the connection's `send`, which would copy the request twice into buffers of twice its size. */
async function exchange<Reply>({ connectionPool }: KafkaBroker, call: Call<Reply>): Promise<Reply> {
  const { api } = call;
  const connection = await connectionPool.getConnectionByRequest({ request: api });
  if (!connection.isAuthenticated()) await connection.authenticate();
  connection.failIfNotConnected();
  const correlationId = connection.nextCorrelationId();
  const parts = [call.request].flat();
  const writer = new ByteWriter().int32(0).int16(api.apiKey).int16(api.apiVersion).int32(correlationId);
  const head = writer.string(CLIENT_ID).finish();
  head.writeInt32BE(sum([head, ...parts].map(({ length }) => length)) - Int32Array.BYTES_PER_ELEMENT);
  const sendRequest = () => {
    const { socket } = connection;
    socket.cork();
    for (const part of [head, ...parts]) socket.write(part);
    socket.uncork();
  };
  const { payload } = await new Promise<{ payload: Buffer }>((resolve, reject) => {
    const entry = { ...api, correlationId, resolve, reject };
    connection.requestQueue.push({ entry, expectResponse: true, sendRequest });
  });
  return call.decode(payload);
}

/** Only this pool and its connections are changed, since a program that loads the SDK may use kafkajs itself. */
function adapt(pool: BrokerPool): void {
  const { createBroker, connectionPoolBuilder: builder } = pool;
  pool.createBroker = (options) => {
    const broker = createBroker(options);
    // kafkajs would ask for every topic of the cluster.
    return Object.assign(broker, {
      metadata: async () => ({ ...(await exchange(broker, metadata([]))), topicMetadata: [] }),
    });
  };
  const { build } = builder;
  builder.build = async (address) => {
    const connections = await build(address);
    connections.pool.forEach(removeWaste);
    return connections;
  };
}

function removeWaste(connection: Connection): void {
  const { requestQueue: queue } = connection;
  // Left alone, this sets a 1 ms timer for ever on an idle connection.
  const schedule = queue.scheduleCheckPendingRequests.bind(queue);
  queue.scheduleCheckPendingRequests = () => {
    if (queue.pending.length > 0) schedule();
  };
  // Left alone, this copies each reply to join it to what the last one left, even if that is nothing.
  const processData = connection.processData.bind(connection);
  connection.processData = (bytes) => {
    processData(bytes);
    if (connection.bytesBuffered === 0) connection.chunks = [];
  };
}

let sessionCount = 0;

/** A set of connections to the cluster. */
export class Session {
  readonly #sockets = new Set<net.Socket>();
  readonly #leaders = new Map<string, number[]>();
  #cluster: Promise<Cluster> | undefined;
  #ended = false;

  constructor(private readonly options: KafkaOptions) {}

  async anyBroker(): Promise<KafkaBroker> {
    return (await (await this.#connected()).findControllerBroker()) as unknown as KafkaBroker;
  }

  async sendToAny<Reply>(call: Call<Reply>): Promise<Reply> {
    return exchange(await this.anyBroker(), call);
  }

  /** Lists those that are up. */
  async brokers(): Promise<Metadata['brokers']> {
    return (await this.sendToAny(metadata([]))).brokers;
  }

  /** `withRights` costs the broker a look at its ACLs for each operation. */
  async describe(topic: string, { withRights = false } = {}): Promise<TopicMetadata> {
    const broker = await this.anyBroker();
    const newestVersion = withRights ? broker.versions[METADATA_KEY]?.maxVersion : undefined;
    const described = itemAt((await exchange(broker, metadata([topic], newestVersion))).topics, 0);
    if (described.errorCode !== ERROR.none) throw brokerError(described.errorCode);
    return described;
  }

  /** The node that leads each partition of the topic, by partition. */
  async lookUpLeaders(topic: string): Promise<number[]> {
    const leaders: number[] = [];
    for (const { partition, leader } of (await this.describe(topic)).partitions) {
      if (leader < 0) throw new Error(`Partition ${partition} of ${topic} has no leader`);
      leaders[partition] = leader;
    }
    return leaders;
  }

  /** Gives them as first looked up. When one has moved, its old node refuses the request, and that ends the session. */
  async leaders(topic: string): Promise<number[]> {
    const leaders = this.#leaders.get(topic) ?? (await this.lookUpLeaders(topic));
    this.#leaders.set(topic, leaders);
    return leaders;
  }

  async broker(node: number | undefined): Promise<KafkaBroker> {
    return (await (await this.#connected()).findBroker({ nodeId: String(node) })) as unknown as KafkaBroker;
  }

  async send<Reply>(node: number | undefined, call: Call<Reply>): Promise<Reply> {
    return exchange(await this.broker(node), call);
  }

  end(): void {
    this.#ended = true;
    // kafkajs lets go of a socket on its error, not on its close.
    for (const socket of this.#sockets) socket.destroy(new Error('The session has ended'));
  }

  #connected(): Promise<Cluster> {
    return (this.#cluster ??= this.#connect());
  }

  /** Without its own retries, kafkajs would never get past the first address. */
  async #connect(): Promise<Cluster> {
    const addresses = await listedBrokers(this.options);
    // Sessions begin with each in turn, since silent addresses may use up the deadline of one.
    const first = sessionCount++;
    for (let tried = 1; ; tried++) {
      const cluster = this.#clusterAt(itemAt(addresses, (first + tried) % addresses.length));
      try {
        await cluster.connect();
        await cluster.refreshMetadata();
        return cluster;
      } catch (error) {
        if (tried >= addresses.length) throw error;
      }
    }
  }

  #clusterAt(address: string): Cluster {
    const kafka = new kafkajs.Kafka({
      ...this.options,
      brokers: [address],
      clientId: CLIENT_ID,
      logLevel: kafkajs.logLevel.NOTHING,
      connectionTimeout: 5000,
      // Its own retries would hide an outage, and its timeouts poll. `KafkaLink` does both jobs.
      retry: { retries: 0 },
      enforceRequestTimeout: false,
      socketFactory: (target) => this.#dial(target),
    });
    const factory = Object.getOwnPropertySymbols(kafka).find(({ description }) =>
      description?.endsWith('createCluster'),
    );
    const createCluster = Reflect.get(kafka, must(factory, 'kafkajs can make a cluster')) as (
      options: object,
    ) => Cluster & { brokerPool: BrokerPool };
    const cluster = createCluster({ metadataMaxAge: 300_000, allowAutoTopicCreation: false });
    adapt(cluster.brokerPool);
    return cluster;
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
