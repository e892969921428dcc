import type { ISubscribePacket, IUnsubscribePacket, Packet } from 'mqtt-packet';
import { commandFilter, type Disconnect, type Subscriptions } from '#core/api';
import { errorText } from '#core/base';
import type { DeviceSessions, OpenedSession } from '#devices/registry';
import type { PacketSocket } from './packet-socket.js';
import { NO_SUBSCRIPTION, REFUSED_FILTER } from './reason-codes.js';
import type { TopicRights } from './topic-rights.js';

const MAX_SUBSCRIPTIONS = 64;

interface Listener {
  onSubscriptions(subscriptions: Subscriptions): void;
  close(why: Disconnect): void;
}

/** One connection's subscriptions. */
export class Subscriber {
  #subscriptions: Subscriptions;
  #changing: Promise<void> = Promise.resolve();

  constructor(
    private readonly session: OpenedSession,
    /** There is none if the session ends with the connection. */
    private readonly store: DeviceSessions | undefined,
    private readonly rights: TopicRights,
    private readonly socket: PacketSocket,
    private readonly listener: Listener,
  ) {
    this.#subscriptions = session.resumed ?? {};
  }

  subscribe({ messageId, subscriptions: wanted }: ISubscribePacket): void {
    const refused = REFUSED_FILTER[this.socket.version];
    const foreign = wanted.find(({ topic }) => this.rights.subscribing(topic) === 'foreign');
    if (foreign) {
      this.socket.send({ cmd: 'suback', messageId, granted: wanted.map(() => refused) });
      const reason = `It may subscribe to "${commandFilter(this.session.clientId)}", not to "${foreign.topic}".`;
      return this.listener.close({ code: 'foreign-topic', reason });
    }
    this.#change((next) => {
      const granted = wanted.map(({ topic, qos }) => {
        if (this.rights.subscribing(topic) !== 'granted' || (next.size >= MAX_SUBSCRIPTIONS && !next.has(topic)))
          return refused;
        next.set(topic, qos === 0 ? 0 : 1);
        return Math.min(qos, 1);
      });
      return { cmd: 'suback', messageId, granted };
    });
  }

  unsubscribe({ messageId, unsubscriptions }: IUnsubscribePacket): void {
    this.#change((next) => ({
      cmd: 'unsuback',
      messageId,
      granted: unsubscriptions.map((filter) => (next.delete(filter) ? 0 : NO_SUBSCRIPTION)),
    }));
  }

  /** A lasting subscription is stored before it is confirmed, since the SDKs do not send it again. */
  #change(change: (next: Map<string, 0 | 1>) => Packet): void {
    const apply = async () => {
      const changed = new Map(Object.entries(this.#subscriptions));
      const reply = change(changed);
      const next = Object.fromEntries(changed);
      if (JSON.stringify(next) !== JSON.stringify(this.#subscriptions))
        await this.store?.saveSubscriptions(this.session, next);
      this.#subscriptions = next;
      this.socket.send(reply);
      this.listener.onSubscriptions(next);
    };
    this.#changing = this.#changing.then(apply).catch((error) =>
      this.listener.close({
        code: 'hub-unavailable',
        reason: `Its subscription could not be stored: ${errorText(error)}`,
      }),
    );
    this.socket.holdUntil(this.#changing);
  }
}
