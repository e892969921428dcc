import assert from 'node:assert/strict';
import { BACKING_USER, kafkaJars } from '#clients/local-stack';
import { itemAt } from '#core/base';
import { EventLog } from '#platform/kafka';
import type { Settings } from '#platform/settings';
import { range, run } from '#testing';
import { Broker, type BrokerExtras } from './broker.js';
import type { Site } from './site.js';

interface Metadata {
  readonly brokers: readonly unknown[];
  readonly topics: readonly {
    readonly topic: string;
    readonly partitions: readonly { readonly leader: number; readonly isrs: readonly unknown[] }[];
  }[];
}

const SILENT = { debug() {}, info() {}, warn() {}, error() {} };

export class Kafka {
  static async prepare(site: Site, count: number, extras?: BrokerExtras): Promise<Kafka> {
    const jars = await kafkaJars(console.log);
    const quorum = range(count).map(() => ({
      hub: site.nextPort(),
      inside: site.nextPort(),
      controller: site.nextPort(),
    }));
    const brokers = await Promise.all(quorum.map((_, node) => Broker.prepare(site, jars, node, quorum, extras)));
    return new Kafka(
      site,
      brokers,
      quorum.map(({ inside }) => `127.0.0.1:${inside}`),
    );
  }

  /** Past every link. */
  readonly log: EventLog;
  #leaders: readonly number[] = [];

  private constructor(
    private readonly site: Site,
    readonly brokers: readonly Broker[],
    readonly addresses: string[],
  ) {
    const sasl = { mechanism: 'plain', username: BACKING_USER, password: site.secrets.kafkaPassword } as const;
    this.log = new EventLog({ brokers: addresses, sasl }, SILENT);
  }

  get settings(): Partial<Settings> {
    const { secrets, tls } = this.site;
    return {
      kafkaBrokers: this.brokers.map(({ link }) => `127.0.0.1:${link.port}`),
      kafkaUsername: BACKING_USER,
      kafkaPassword: secrets.kafkaPassword,
      ...(tls && { kafkaTls: true, kafkaCaFile: tls.caFile, kafkaSaslMechanism: 'scram-sha-512' }),
    };
  }

  start(): void {
    for (const { process } of this.brokers) process.start();
  }

  async stop(): Promise<void> {
    this.log.close();
    for (const { link } of this.brokers) link.close();
    await Promise.all(this.brokers.map(({ process }) => process.stop()));
  }

  /** The leader of a partition of `telemetry`, as of the last `assertWhole`. */
  leader(pick: number): Broker {
    return itemAt(this.brokers, itemAt(this.#leaders, pick % this.#leaders.length));
  }

  /** Every broker is up, and every replica in sync. */
  async assertWhole(): Promise<void> {
    const login = [`sasl.username=${BACKING_USER}`, `sasl.password=${this.site.secrets.kafkaPassword}`];
    const options = ['security.protocol=sasl_plaintext', 'sasl.mechanism=PLAIN', ...login];
    const args = ['-L', '-J', '-b', this.addresses.join(), ...options.flatMap((option) => ['-X', option])];
    const { code, stdout, stderr } = await run('kcat', args);
    assert.equal(code, 0, `Kafka does not answer: ${stderr}`);
    const { brokers, topics } = JSON.parse(stdout) as Metadata;
    assert.equal(brokers.length, this.brokers.length, 'A broker is missing.');
    for (const { topic, partitions } of topics) {
      const isWhole = partitions.every(({ leader, isrs }) => leader >= 0 && isrs.length === brokers.length);
      assert.ok(isWhole, `${topic} lacks a replica.`);
      if (topic === 'tidegate.telemetry') this.#leaders = partitions.map(({ leader }) => leader);
    }
  }
}
