import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import type { NewChannel } from '#core/api';
import { TidegateError, withinMs } from '#core/base';
import { hubMessageHeaders, MQTT_MESSAGES } from '#core/events';
import { Publishing } from '#devices/broker';
import { EventLog } from '#platform/kafka';
import { Database } from '#platform/postgres';
import {
  noticeQueueOf,
  Outbox,
  PartlyTaken,
  Refusal,
  WebhookGuard,
  type Delivery,
  type Plan,
  type Sender,
} from '#streams/outbox';
import { causeOf } from './causes.js';
import type { StoredNotice } from './messages/placeholders.js';
import { testNotice } from './messages/test-notice.js';
import { MESSAGES_REMEMBERED, waitMsAfter } from './pace.js';
import { channelNamed } from './stored-channels.js';
import { MAIL_MS } from './targets/email.js';
import { targetOf } from './targets/targets.js';

/** Takes notices from the outbox to their channel, as that is at the time of each try. */
@Injectable()
export class ChannelSender implements Sender<NewChannel> {
  readonly kind = 'channel';
  readonly lockMs = MAIL_MS + 5000;
  readonly queuesAtOnce = 64;
  readonly batchesATry = 1;

  constructor(
    outbox: Outbox,
    private readonly database: Database,
    private readonly guard: WebhookGuard,
    private readonly publishing: Publishing,
    private readonly eventLog: EventLog,
  ) {
    outbox.serve(this);
  }

  async planFor(name: string): Promise<Plan<NewChannel>> {
    const { terms: target, sentAt, readAt } = await channelNamed(this.database, name);
    const unit = targetOf(target).way.unitOf(target);
    if (unit !== 'message') return { target, isOneAtATime: unit === 'notice' };
    const { kind, origin } = noticeQueueOf(name);
    const isUrgent = await this.database.exists(
      `SELECT FROM outbox WHERE (kind, origin, destination) = ($1, $2, $3)
         AND (position('"severity":"critical"' IN payload) > 0 OR position('"notice":"escalated"' IN payload) > 0)`,
      [kind, origin, name],
    );
    return { target, isDigest: true, waitMs: waitMsAfter(sentAt.map(Number), Number(readAt), isUrgent) };
  }

  async send({ target: channel, requestId, payloads }: Delivery<NewChannel>): Promise<void> {
    const notices = payloads.flatMap((payload) => JSON.parse(payload.toString()) as StoredNotice[]);
    // A digest grows between its tries, and a receiver must not drop the longer one as a repeat.
    const id = payloads.length > 1 ? `${requestId}-${notices.length}` : requestId;
    try {
      await this.#deliver(channel, notices, id);
    } catch (error) {
      if (error instanceof PartlyTaken) await this.#noteSent(channel);
      const Failure = [PartlyTaken, Refusal].find((kind) => error instanceof kind) ?? Error;
      throw new Failure(causeOf(error, channel));
    }
    await this.#noteSent(channel);
  }

  /** It passes the notices that wait, and is tried once. */
  async test(name: string): Promise<void> {
    const { terms, readAt } = await channelNamed(this.database, name);
    const sent = this.#deliver(terms, [testNotice(name, readAt)], randomUUID());
    const failure = (cause: string) =>
      new TidegateError('channel.bad_answer', `The test of the channel "${name}" failed. ${cause}`);
    if (!(await withinMs(this.lockMs, sent))) throw failure(`No answer came within ${this.lockMs / 1000} s.`);
    await sent.catch((error: unknown) => Promise.reject(failure(causeOf(error, terms))));
  }

  async #deliver(channel: NewChannel, notices: readonly StoredNotice[], requestId: string): Promise<void> {
    const { way, target } = targetOf(channel);
    const url = way.urlOf?.(target);
    const addresses = url ? await this.guard.addressesOf(url, 'channel') : [];
    const publish = (topic: string, payloads: readonly string[]) => this.#publish(topic, payloads, requestId);
    await way.send(target, { wording: channel, notices, requestId, addresses, publish });
  }

  /** As with a job's publish, a device that takes commands on the topic gets one. */
  async #publish(topic: string, payloads: readonly string[], requestId: string): Promise<void> {
    const envelope = { topic, qos: 1, retain: false } as const;
    const messages = payloads.map((text, at) => ({
      envelope,
      body: Buffer.from(text),
      messageId: `${requestId}-${at}`,
    }));
    await this.database.transaction((sql) => this.publishing.write(sql, messages, null));
    const headers = hubMessageHeaders(envelope);
    const writer = this.eventLog.sharedWriter(MQTT_MESSAGES);
    // The stream has one partition.
    await Promise.all(messages.map(({ body }) => writer.append(0, { key: null, headers, body })));
  }

  async #noteSent({ name }: NewChannel): Promise<void> {
    const statement = 'UPDATE channels SET sent_at = (now() || sent_at)[1:$2] WHERE name = $1';
    await this.database.rows(statement, [name, MESSAGES_REMEMBERED]);
  }
}
