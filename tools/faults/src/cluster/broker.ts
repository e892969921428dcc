import { readdirSync, statSync } from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { BACKING_USER, javaEnvironment, kafkaProperties, runStep, spawnDaemon } from '#clients/local-stack';
import { itemAt } from '#core/base';
import { writePrivateFile } from '#platform/settings';
import { everyFifth, Link } from './link.js';
import { ManagedProcess } from './managed-process.js';
import type { Site } from './site.js';

/** The `hub` listener is advertised at its link. Brokers and the audit use `inside`, where nothing interferes. */
export type BrokerPorts = Readonly<Record<'hub' | 'inside' | 'controller', number>>;

/** What makes a broker like somebody else's. */
export interface BrokerExtras {
  readonly properties: readonly string[];
  readonly classFolder: string;
}

/** After its length, a request names its API and version: 0 and 7 for a write. */
const isProduce = (request: Buffer) => request.length > 8 && request.readInt32BE(4) === 7;
/** Quick to start, which matters more here than speed. */
const JAVA_FLAGS = ['-XX:TieredStopAtLevel=1', '-XX:+UseSerialGC', '-Xmx768m'];

export class Broker {
  static async prepare(
    site: Site,
    jars: string,
    node: number,
    quorum: readonly BrokerPorts[],
    extras?: BrokerExtras,
  ): Promise<Broker> {
    const { folder, secrets, tls } = site;
    const cwd = folder.path('kafka', `${node}`);
    const env = javaEnvironment();
    const link = await Link.open({
      upstreams: () => [itemAt(quorum, node).hub],
      isCommit: tls ? everyFifth() : isProduce,
    });
    const properties = [propertiesOf(site, node, quorum, link.port), ...(extras?.properties ?? [])];
    writePrivateFile(path.join(cwd, 'server.properties'), properties.join('\n'));

    const classPath = [path.join(jars, '*'), ...(extras ? [extras.classFolder] : [])].join(path.delimiter);
    const java = [...JAVA_FLAGS, '-cp', classPath, '-Dorg.slf4j.simpleLogger.showDateTime=true'];
    const format = ['kafka.tools.StorageTool', 'format', '-t', secrets.kafkaClusterId, '-c', 'server.properties'];
    const scram = tls ? ['--add-scram', `SCRAM-SHA-512=[name=${BACKING_USER},password=${secrets.kafkaPassword}]`] : [];
    await runStep("format Kafka's log", 'java', [...java, ...format, ...scram], { cwd, env });

    const options = { cwd, env, logFile: folder.path('logs', `kafka-${node}.log`), stopSignal: 'SIGKILL' } as const;
    const spawn = () => spawnDaemon('java', [...java, 'kafka.Kafka', 'server.properties'], options);
    return new Broker(new ManagedProcess({ ...options, spawn }), link, path.join(cwd, 'log'));
  }

  private constructor(
    readonly process: ManagedProcess,
    readonly link: Link,
    private readonly logFolder: string,
  ) {}

  /** The limit falls inside the next batch of the largest segment, which is so left half written. */
  fillDisk(): void {
    const segments = readdirSync(this.logFolder)
      .filter((name) => name.startsWith('tidegate.telemetry-'))
      .map((name) => path.join(this.logFolder, name, '00000000000000000000.log'));
    this.process.limitFileSize(Math.max(...segments.map((file) => statSync(file).size)) + 100, owner());
  }

  freeDisk(): void {
    this.process.limitFileSize('unlimited', owner());
    this.process.start();
  }
}

function owner() {
  const { uid, gid } = os.userInfo();
  return { uid, gid };
}

/** The hub's own settings for a broker, with later lines overriding its listeners and quorum. */
function propertiesOf({ secrets, tls }: Site, node: number, quorum: readonly BrokerPorts[], linkPort: number): string {
  const { hub, inside, controller } = itemAt(quorum, node);
  const host = '127.0.0.1';
  const readers = { host, port: 0, certificateFile: '', keysUrl: '' };
  const own = { bindAddress: host, host, port: inside, controllerPort: controller, logFolder: 'log', readers };
  const login = (module: string, rest = '') => `org.apache.kafka.common.security.${module} required ${rest};`;
  const hubListener = tls
    ? {
        'sasl.enabled.mechanisms': 'SCRAM-SHA-512',
        'scram-sha-512.sasl.jaas.config': login('scram.ScramLoginModule'),
        'ssl.keystore.type': 'PEM',
        'ssl.keystore.location': tls.serverFile,
      }
    : { 'plain.sasl.jaas.config': login('plain.PlainLoginModule', `user_${BACKING_USER}="${secrets.kafkaPassword}"`) };
  const overrides = [
    `node.id=${node}`,
    `controller.quorum.voters=${quorum.map((ports, id) => `${id}@${host}:${ports.controller}`).join()}`,
    `listeners=INSIDE://${host}:${inside},CONTROLLER://${host}:${controller},HUB://${host}:${hub}`,
    `advertised.listeners=INSIDE://${host}:${inside},HUB://${host}:${linkPort}`,
    `listener.security.protocol.map=INSIDE:SASL_PLAINTEXT,CONTROLLER:SASL_PLAINTEXT,HUB:SASL_${tls ? 'SSL' : 'PLAINTEXT'}`,
    ...Object.entries(hubListener).map(([name, value]) => `listener.name.hub.${name}=${value}`),
    // So that retention passes a checkpoint within a round.
    'log.retention.check.interval.ms=500',
    'log.initial.task.delay.ms=0',
  ];
  return `${kafkaProperties(own, secrets)}${overrides.join('\n')}\n`;
}
