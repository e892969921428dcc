import { authorityOf, KAFKA_TOKEN, KAFKA_TOKEN_SECONDS } from '#core/credentials';
import { BACKING_USER, type Secrets } from './secrets.js';

/** This listener serves programs outside the hub. */
export interface Readers {
  readonly host: string;
  readonly port: number;
  readonly certificateFile: string;
  /** It leads to the keys that check tokens. Java must be told too that it may open it. */
  readonly keysUrl: string;
}

interface Broker {
  readonly bindAddress: string;
  /** The services reach it under this name. */
  readonly host: string;
  readonly port: number;
  readonly controllerPort: number;
  readonly logFolder: string;
  readonly readers: Readers;
}

function readersProperties({ certificateFile, keysUrl }: Readers) {
  const own = {
    'ssl.keystore.type': 'PEM',
    'ssl.keystore.location': certificateFile,
    'sasl.enabled.mechanisms': 'OAUTHBEARER',
    'oauthbearer.sasl.jaas.config': 'org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required;',
    'oauthbearer.sasl.server.callback.handler.class':
      'org.apache.kafka.common.security.oauthbearer.OAuthBearerValidatorCallbackHandler',
    // Without it, a connection would outlast its token.
    'oauthbearer.connections.max.reauth.ms': KAFKA_TOKEN_SECONDS * 1000,
    'sasl.oauthbearer.jwks.endpoint.url': keysUrl,
    'sasl.oauthbearer.expected.issuer': KAFKA_TOKEN.issuer,
    'sasl.oauthbearer.expected.audience': KAFKA_TOKEN.audience,
    'max.connections': 4000,
  };
  return {
    ...Object.fromEntries(Object.entries(own).map(([name, value]) => [`listener.name.readers.${name}`, value])),
    'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
    'super.users': `User:${BACKING_USER}`,
    'ssl.allow.dn.changes': true,
    'ssl.allow.san.changes': true,
    'offsets.topic.num.partitions': 4,
    'group.initial.rebalance.delay.ms': 0,
  };
}

/** One node is both broker and controller. `tidegate up` and Compose both run this. */
export function kafkaProperties(
  { bindAddress, host, port, controllerPort, logFolder, readers }: Broker,
  secrets: Secrets,
): string {
  const password = secrets.kafkaPassword;
  const login = `org.apache.kafka.common.security.plain.PlainLoginModule required username="${BACKING_USER}" password="${password}" user_${BACKING_USER}="${password}";`;
  const properties = {
    'process.roles': 'broker,controller',
    'node.id': 1,
    'log.dirs': logFolder,
    'controller.quorum.voters': `1@127.0.0.1:${controllerPort}`,
    listeners: `INSIDE://${bindAddress}:${port},CONTROLLER://127.0.0.1:${controllerPort},READERS://:${readers.port}`,
    'advertised.listeners': `INSIDE://${host}:${port},READERS://${authorityOf(readers.host, readers.port)}`,
    'listener.security.protocol.map': 'INSIDE:SASL_PLAINTEXT,CONTROLLER:SASL_PLAINTEXT,READERS:SASL_SSL',
    'controller.listener.names': 'CONTROLLER',
    'inter.broker.listener.name': 'INSIDE',
    'sasl.enabled.mechanisms': 'PLAIN',
    'sasl.mechanism.inter.broker.protocol': 'PLAIN',
    'sasl.mechanism.controller.protocol': 'PLAIN',
    'listener.name.inside.plain.sasl.jaas.config': login,
    'listener.name.controller.plain.sasl.jaas.config': login,
    ...readersProperties(readers),
    'auto.create.topics.enable': false,
    'offsets.topic.replication.factor': 1,
    'transaction.state.log.replication.factor': 1,
    'transaction.state.log.min.isr': 1,
    // After a kill, the broker is refused as a duplicate of itself until its old session has run out.
    'broker.session.timeout.ms': 4000,
    'broker.heartbeat.interval.ms': 1000,
    // Empty records twice a second show how far other nodes lag. Here there are none, and each would be flushed.
    'metadata.max.idle.interval.ms': 0,
    // Retention removes whole segments, so a quiet stream would otherwise keep events for twice as long.
    'log.roll.hours': 24,
    'log.retention.check.interval.ms': 10_000,
    // Only Kafka's own small topics are compacted, and the default takes 128 MB of the heap.
    'log.cleaner.dedupe.buffer.size': 8 * 1024 * 1024,
    // Each thread wakes several times a second. These serve only the broker itself, and outside readers' groups.
    'listener.name.controller.num.network.threads': 1,
    'group.coordinator.threads': 1,
    'socket.receive.buffer.bytes': -1,
    'socket.send.buffer.bytes': -1,
  };
  return Object.entries(properties)
    .map(([name, value]) => `${name}=${value}\n`)
    .join('');
}
