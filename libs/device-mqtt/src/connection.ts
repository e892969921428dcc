import type { IConnectPacket, ISubscribePacket, IUnsubscribePacket, Packet } from 'mqtt-packet';
import type { CommandDelivery } from '#commands';
import type { Credentials, DeviceSessions, Disconnect, Session, Subscriptions } from '#devices';
import type { NewRecord } from '#events';
import { errorText } from '#foundation';
import { Downlink } from './downlink.js';
import type { Messages } from './messages.js';
import type { PacketSocket, Receiver } from './packet-socket.js';
import { commandFilter, isOwnFilter } from './topics.js';
import { Uplink, type Telemetry } from './uplink.js';

export interface Gateway {
  readonly telemetry: Telemetry;
  readonly sessions: DeviceSessions;
  readonly commands: CommandDelivery;
  readonly stopped: AbortSignal;
  onClosed(connection: Connection, why: Disconnect): void;
}

/** A device that has proved who it is. */
export interface Admission {
  readonly connect: IConnectPacket;
  readonly credentials: Credentials;
  readonly generationId: string;
  readonly messages: Messages;
  readonly will: NewRecord | undefined;
  readonly session: Session;
  readonly resumed: Subscriptions | null;
}

const MAX_IDLE_MS = 1_767_000;
const MAX_TIMER_MS = 2 ** 31 - 1;
const REFUSED = 0x80;

/** One device's live connection. */
export class Connection implements Receiver {
  readonly credentials: Credentials;
  readonly session: Session;
  readonly generationId: string;
  readonly downlink: Downlink;
  readonly #uplink: Uplink;
  readonly #isLasting: boolean;
  readonly #idle: NodeJS.Timeout;
  #expiry: NodeJS.Timeout | undefined;
  readonly #will: NewRecord | undefined;
  #subscriptions: Subscriptions;
  #subscribing: Promise<void> = Promise.resolve();
  #closed = false;

  constructor(
    private readonly socket: PacketSocket,
    { connect, credentials, generationId, messages, will, session, resumed }: Admission,
    private readonly gateway: Gateway,
  ) {
    this.credentials = credentials;
    this.session = session;
    this.generationId = generationId;
    this.#will = will;
    this.downlink = new Downlink(session, socket, gateway.commands, gateway.stopped);
    this.#uplink = new Uplink(messages, gateway.telemetry, socket, (why) => this.close(why));
    this.#isLasting = !connect.clean;
    this.#subscriptions = resumed ?? {};
    const idleMs = Math.min(MAX_IDLE_MS, (connect.keepalive || Infinity) * 1500);
    this.#idle = setTimeout(() => this.#onIdle(idleMs), idleMs);
  }

  start({ resumed }: Admission): void {
    this.socket.send({ cmd: 'connack', returnCode: 0, sessionPresent: resumed !== null });
    this.#closeWhenTokenExpires();
    this.#followSubscriptions();
    this.socket.attach(this);
  }

  onPacket(packet: Packet): void {
    switch (packet.cmd) {
      case 'publish':
        return this.#uplink.publish(packet);
      case 'puback':
        return this.downlink.acknowledge(packet.messageId);
      case 'pingreq':
        return this.socket.send({ cmd: 'pingresp' });
      case 'subscribe':
        return this.#subscribe(packet);
      case 'unsubscribe':
        return this.#unsubscribe(packet);
      case 'disconnect':
        return this.close({ code: 'closed-by-device', reason: 'The device sent DISCONNECT.' });
      default:
        return this.close({ code: 'protocol', reason: `A connected device may not send ${packet.cmd.toUpperCase()}.` });
    }
  }

  onRead(): void {
    this.#idle.refresh();
    this.#uplink.applyBackpressure();
  }

  onEnd(why: Disconnect): void {
    this.close(why);
  }

  /** What it published before this still gets its acknowledgement. */
  close(why: Disconnect): void {
    if (this.#closed) return;
    this.#closed = true;
    clearTimeout(this.#idle);
    clearTimeout(this.#expiry);
    this.downlink.subscribe(undefined);
    this.socket.close(this.#uplink.settled);
    // A device that has lost its access may not speak through its will either.
    if (this.#will && why.code !== 'closed-by-device' && why.code !== 'unauthorized') this.#uplink.append(this.#will);
    this.gateway.onClosed(this, why);
  }

  #subscribe({ messageId, subscriptions }: ISubscribePacket): void {
    const { deviceId } = this.session;
    const filter = commandFilter(deviceId);
    const foreign = subscriptions.find(({ topic }) => !isOwnFilter(topic, deviceId));
    if (foreign) {
      this.socket.send({ cmd: 'suback', messageId, granted: subscriptions.map(() => REFUSED) });
      return this.close({
        code: 'foreign-topic',
        reason: `It may subscribe to "${filter}", not to "${foreign.topic}".`,
      });
    }
    const granted = subscriptions.map(({ topic, qos }) => (topic !== filter ? REFUSED : qos === 0 ? 0 : 1));
    const qos = granted.findLast((code) => code !== REFUSED);
    this.#change((now) => (qos === undefined ? now : { ...now, [filter]: qos }), { cmd: 'suback', messageId, granted });
  }

  #unsubscribe({ messageId, unsubscriptions }: IUnsubscribePacket): void {
    const without = (now: Subscriptions) =>
      Object.fromEntries(Object.entries(now).filter(([filter]) => !unsubscriptions.includes(filter)));
    this.#change(without, { cmd: 'unsuback', messageId, granted: [] });
  }

  /** A lasting subscription is stored before it is confirmed, since the SDKs do not send it again. */
  #change(change: (now: Subscriptions) => Subscriptions, reply: Packet): void {
    const apply = async () => {
      const next = change(this.#subscriptions);
      if (this.#isLasting && JSON.stringify(next) !== JSON.stringify(this.#subscriptions)) {
        await this.gateway.sessions.saveSubscriptions(this.session, next);
      }
      this.#subscriptions = next;
      this.socket.send(reply);
      this.#followSubscriptions();
    };
    this.#subscribing = this.#subscribing
      .then(() => (this.#closed ? undefined : apply()))
      .catch((error) =>
        this.close({ code: 'hub-unavailable', reason: `Its subscription could not be stored: ${errorText(error)}` }),
      );
    this.socket.holdUntil(this.#subscribing);
  }

  #followSubscriptions(): void {
    if (!this.#closed) this.downlink.subscribe(this.#subscriptions[commandFilter(this.session.deviceId)]);
  }

  #onIdle(idleMs: number): void {
    if (this.socket.isHeld) this.#idle.refresh();
    else
      this.close({ code: 'keep-alive', reason: `Nothing came for ${idleMs / 1000} s, which is past its keep-alive.` });
  }

  #closeWhenTokenExpires(): void {
    const leftMs = this.credentials.token.expiresAtMs - Date.now();
    if (leftMs <= 0) this.close({ code: 'token-expired', reason: 'Its token expired.' });
    else this.#expiry = setTimeout(() => this.#closeWhenTokenExpires(), Math.min(leftMs, MAX_TIMER_MS));
  }
}
