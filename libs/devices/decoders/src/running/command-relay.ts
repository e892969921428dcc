import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { errorText, plainText } from '#core/base';
import { hubMessageHeaders, MQTT_MESSAGES } from '#core/events';
import { Publishing } from '#devices/broker';
import { COMMANDS_CHANNEL, relayCommands, type RelayedCommand } from '#devices/commands';
import { Database, type Sql } from '#platform/postgres';
import { Chores } from '#platform/service';
import { HUB_ORIGIN, StreamSender } from '#streams/outbox';
import { DecodeError } from '../decoding/reading.js';
import { writePayload } from '../sparkplug/payload.js';
import { metricsOf } from '../sparkplug/values.js';

const LOOK_EVERY_MS = 60_000;

/** Publishes the commands of devices behind gateways, on the topics that their decoders have noted. Every replica may run one. */
@Injectable()
export class CommandRelay implements OnApplicationBootstrap {
  /** These have new commands. Null stands for all. */
  #due: Set<string> | null = null;

  constructor(
    private readonly database: Database,
    private readonly publishing: Publishing,
    private readonly sender: StreamSender,
    private readonly chores: Chores,
  ) {}

  onApplicationBootstrap(): void {
    const wake = this.chores.repeat({
      purpose: 'publish commands',
      everyMs: LOOK_EVERY_MS,
      round: () => this.#round(),
    });
    const onNews = (deviceId?: string) => {
      this.#due = deviceId ? (this.#due?.add(deviceId) ?? null) : null;
      wake();
    };
    this.database.listen(COMMANDS_CHANNEL, { onNews, onListening: onNews });
  }

  async #round(): Promise<boolean> {
    const deviceIds = this.#due && [...this.#due];
    if (deviceIds?.length === 0) return false;
    this.#due = new Set();
    let hasMore = true;
    try {
      return (hasMore = await relayCommands(this.database, deviceIds, (sql, commands) => this.#publish(sql, commands)));
    } finally {
      if (hasMore) this.#due = null;
    }
  }

  async #publish(sql: Sql, commands: readonly RelayedCommand[]): Promise<Map<number, string>> {
    const faults = new Map<number, string>();
    const messages = commands.flatMap((command) => {
      try {
        return messageOf(command);
      } catch (error) {
        faults.set(command.id, plainText(errorText(error), 500));
        return [];
      }
    });
    if (messages.length === 0) return faults;
    await this.publishing.write(sql, messages, null);
    const records = messages.map(({ envelope, body }) => ({ key: null, headers: hubMessageHeaders(envelope), body }));
    await this.sender.addRecords(sql, HUB_ORIGIN, MQTT_MESSAGES, records);
    return faults;
  }
}

function messageOf({ route, topic: named, body }: RelayedCommand) {
  if (!route)
    throw new DecodeError(
      'The device is behind a gateway, and no decoder with a commandTopic has read a message of it.',
    );
  const topic = named ?? route.topic;
  if (!`${topic}/`.startsWith(`${route.topic}/`))
    throw new DecodeError(
      `The device takes commands on "${route.topic}" and below, and this one has the topic "${topic}".`,
    );
  const envelope = { topic, qos: 1, retain: false } as const;
  if (!route.metricTypes) return { envelope, body };
  const metrics = metricsOf(JSON.parse(body.toString()), route.metricTypes);
  return { envelope, body: writePayload({ timestamp: String(Date.now()), metrics }) };
}
