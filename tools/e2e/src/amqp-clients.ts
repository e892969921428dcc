import { once } from 'node:events';
import tls from 'node:tls';
import rhea, {
  type AmqpError,
  type Connection,
  type ConnectionOptions,
  type EventContext,
  type Message,
  type Receiver,
  type ReceiverOptions,
} from 'rhea';
import { createSasToken, eventHubsConnectionString } from '#core/credentials';
import { unique, type Hub } from '#testing';

export interface Policy {
  readonly name: string;
  readonly primaryKey: string;
}

export const addPolicy = (hub: Hub, ...permissions: string[]): Promise<Policy> =>
  hub.post('/api/policies', { name: unique('policy'), permissions });

export const eventHubsString = (hub: Hub, { name, primaryKey }: Policy, stream: string): string =>
  eventHubsConnectionString(hub.status, name, primaryKey).replace(/telemetry$/, stream);

/** Azure's SDKs take a CA only from NODE_EXTRA_CA_CERTS, which is read when a process starts. Returns the undoing. */
export function trustHub(hub: Hub): () => void {
  const { createSecureContext } = tls;
  tls.createSecureContext = (options) => createSecureContext({ ...options, ca: hub.ca });
  return () => void (tls.createSecureContext = createSecureContext);
}

export interface Reading {
  readonly link: Receiver;
  readonly messages: Message[];
  /** Nothing, if the hub confirmed the link. */
  readonly refusal: AmqpError | undefined;
  readonly ended: Promise<AmqpError>;
}

/** A client with no SDK, for what the SDKs never do or never show. */
export class PlainClient {
  readonly connection: Connection;
  /** Resolves to the hub's reason, if it gave one. */
  readonly closed: Promise<AmqpError | undefined>;

  constructor(hub: Hub, options: Partial<ConnectionOptions> = {}) {
    const target = { host: 'localhost', port: hub.status.ports.amqps, transport: 'tls', ca: hub.ca, reconnect: false };
    this.connection = rhea.create_container().connect({ ...target, ...options } as ConnectionOptions);
    this.closed = new Promise((resolve) => {
      for (const event of ['connection_close', 'disconnected'])
        this.connection.on(event, () => resolve(this.connection.error as AmqpError));
    });
  }

  get socket(): tls.TLSSocket {
    return this.connection.get_tls_socket() as tls.TLSSocket;
  }

  /** Resolves to the status of the answer. */
  async request(address: string, application_properties: object, body: unknown = null): Promise<unknown> {
    const [replies, requests] = [this.connection.open_receiver(address), this.connection.open_sender(address)];
    requests.send({ message_id: 1, reply_to: replies.name, application_properties, body });
    const [[{ message }]] = (await Promise.all([once(replies, 'message'), once(requests, 'settled')])) as [
      [EventContext],
      unknown,
    ];
    for (const link of [replies, requests]) link.close();
    return message!.application_properties!['status-code'];
  }

  putToken(
    { name: policy, primaryKey: key }: Policy,
    { resource = 'localhost', seconds = 3600 } = {},
  ): Promise<unknown> {
    const token = createSasToken({ resource, key, policy, expiresAtMs: Date.now() + seconds * 1000 });
    return this.request('$cbs', { operation: 'put-token', name: resource }, token);
  }

  async receive(address: string, options: ReceiverOptions = {}): Promise<Reading> {
    const link = this.connection.open_receiver({ source: address, ...options });
    const messages: Message[] = [];
    link.on('message', ({ message }: EventContext) => messages.push(message!));
    const ended = once(link, 'receiver_close').then(() => link.error as AmqpError);
    await once(link, 'receiver_open');
    return { link, messages, ended, refusal: link.source?.address ? undefined : await ended };
  }

  read(
    stream: string,
    { group = '$Default', ...options }: ReceiverOptions & { group?: string } = {},
  ): Promise<Reading> {
    return this.receive(`${stream}/ConsumerGroups/${group}/Partitions/0`, options);
  }
}
