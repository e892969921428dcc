import type { IConnectPacket, IPublishPacket, Packet } from 'mqtt-packet';
import type { Disconnect, DisconnectCode, Subscriptions } from '#core/api';
import { pause, Rate } from '#core/base';
import { dialectOf } from '#core/device-model';
import type { CommandDelivery, FirmwareAnswers } from '#devices/commands';
import type {
  Accepted,
  Credentials,
  DeviceAuthenticator,
  DeviceSessions,
  MethodDelivery,
  OpenedSession,
  Twins,
} from '#devices/registry';
import { AnswerLink } from './answer-link.js';
import type { DeviceIntake, DeviceIntakeParts, DeviceMessage } from './device-intake.js';
import { Downlink } from './downlink.js';
import { watchKeepAlive } from './keep-alive.js';
import { KeptUnreleased } from './kept-unreleased.js';
import { MethodLink } from './method-link.js';
import type { PacketSocket, Receiver } from './packet-socket.js';
import type { Passwords } from './passwords.js';
import { DISCONNECT_WITH_WILL } from './reason-codes.js';
import { Subscriber } from './subscriber.js';
import type { TopicRights } from './topic-rights.js';
import { FILTERS, parseRequestTopic, type HubRequest } from './topics.js';
import { TwinLink } from './twin-link.js';
import { Uplink } from './uplink.js';

/** What a gateway's connections share. */
export interface Gateway extends DeviceIntakeParts {
  readonly authenticator: DeviceAuthenticator;
  readonly passwords: Passwords;
  readonly sessions: DeviceSessions;
  readonly commands: CommandDelivery;
  readonly answers: FirmwareAnswers;
  readonly twins: Twins;
  readonly methods: MethodDelivery;
  readonly stopped: AbortSignal;
  onClosed(connection: Connection, why: Disconnect): void;
}

/** A device that has proved who it is. */
export interface Admission {
  readonly connect: IConnectPacket;
  readonly credentials: Credentials;
  readonly authentication: Accepted;
  readonly rights: TopicRights;
  readonly intake: DeviceIntake;
  readonly will: DeviceMessage | undefined;
  readonly session: OpenedSession;
}

const MAX_KEEP_ALIVE_SECONDS = 1178;
const MAX_TIMER_MS = 2 ** 31 - 1;
const NEVER_EXPIRES = 0xffff_ffff;

/** A device that has lost its access may not speak through its will either, and one that has connected again is not gone. */
const WITHOUT_WILL: readonly DisconnectCode[] = ['unauthorized', 'replaced'];

/** One device's live connection. */
export class Connection implements Receiver {
  readonly credentials: Credentials;
  readonly authentication: Accepted;
  readonly session: OpenedSession;
  readonly downlink: Downlink;
  readonly twin: TwinLink;
  readonly methods: MethodLink;
  readonly #uplink: Uplink<DeviceMessage>;
  readonly #answers: AnswerLink | undefined;
  readonly #subscriber: Subscriber;
  readonly #idle: NodeJS.Timeout;
  readonly #rate: Rate;
  readonly #isLasting: boolean;
  #unreleased: KeptUnreleased | undefined;
  #handedOver: Promise<void> | undefined;
  /** Counts those since the last read. */
  #packets = 0;
  #expiry: NodeJS.Timeout | undefined;
  readonly #will: DeviceMessage | undefined;
  /** The will is due from a CONNACK that the device could hear, until it says goodbye. */
  #isWillDue = false;
  #state: 'new' | 'open' | 'closed' = 'new';

  constructor(
    private readonly socket: PacketSocket,
    { connect, credentials, authentication, rights, intake, will, session }: Admission,
    private readonly gateway: Gateway,
  ) {
    this.credentials = credentials;
    this.authentication = authentication;
    this.session = session;
    this.#will = will;
    this.#isLasting = isLasting(connect);
    const dialect = dialectOf(session.clientId, authentication.topicProfile);
    this.#answers = dialect && new AnswerLink(session, dialect, gateway);
    this.downlink = new Downlink(session, socket, gateway.commands, gateway.stopped, this.#answers);
    this.twin = new TwinLink(session, socket, gateway.twins, gateway.stopped);
    this.methods = new MethodLink(session, socket, gateway.methods, gateway.stopped);
    this.#uplink = new Uplink(intake, gateway.ingress, socket, this);
    this.#subscriber = new Subscriber(session, this.#isLasting ? gateway.sessions : undefined, rights, socket, this);
    this.#rate = new Rate(gateway.settings.maxDevicePacketsPerSecond);
    this.#idle = watchKeepAlive(socket, keepAliveOf(connect), (why) => this.close(why));
  }

  /** Resolves when all that it has published is stored or has failed. */
  get settled(): Promise<void> {
    return this.#handedOver ?? this.#uplink.settled;
  }

  start(connect: IConnectPacket): void {
    const { clientId, resumed } = this.session;
    const properties = {
      maximumPacketSize: this.socket.maxPacketBytes,
      serverKeepAlive: keepAliveOf(connect),
      sessionExpiryInterval: this.#isLasting ? NEVER_EXPIRES : 0,
      sharedSubscriptionAvailable: false,
      subscriptionIdentifiersAvailable: false,
      ...(connect.clientId === '' && { assignedClientIdentifier: clientId }),
    };
    const sessionPresent = resumed !== null && connect.protocolVersion !== 3;
    this.socket.send({ cmd: 'connack', returnCode: 0, reasonCode: 0, sessionPresent, properties });
    this.#state = 'open';
    this.#isWillDue = !this.socket.hasHungUp;
    this.#closeWhenProofExpires();
    this.onSubscriptions(resumed ?? {});
    // A change during the handshake found no connection to tell.
    if (this.twin.isSubscribed) this.twin.desired.wake();
    this.socket.attach(this);
  }

  onPacket(packet: Packet): void {
    if (this.#isLasting && !this.#unreleased && isOfQos2(packet)) return this.#beginQos2(packet);
    this.#packets++;
    switch (packet.cmd) {
      case 'publish':
        return this.#publish(packet);
      case 'puback':
        return this.downlink.acknowledge(packet.messageId, packet.reasonCode);
      case 'pubrel':
        return this.#uplink.release(packet.messageId);
      case 'pingreq':
        return void this.socket.send({ cmd: 'pingresp' });
      case 'subscribe':
        return this.#subscriber.subscribe(packet);
      case 'unsubscribe':
        return this.#subscriber.unsubscribe(packet);
      case 'disconnect':
        if ((packet.reasonCode ?? 0) < DISCONNECT_WITH_WILL) this.#isWillDue = false;
        return this.close({ code: 'closed-by-device', reason: 'The device sent DISCONNECT.' });
      default:
        return this.close({ code: 'protocol', reason: `A connected device may not send ${packet.cmd.toUpperCase()}.` });
    }
  }

  onRead(): void {
    this.#idle.refresh();
    this.#uplink.applyBackpressure();
    const waitMs = this.#rate.spend(this.#packets, performance.now());
    this.#packets = 0;
    if (waitMs > 0) this.socket.holdUntil(pause(waitMs));
  }

  onEnd(why: Disconnect): void {
    this.close(why);
  }

  onSubscriptions(wanted: Subscriptions): void {
    const subscriptions = this.#state === 'closed' ? {} : wanted;
    this.downlink.follow(subscriptions);
    this.methods.follow(FILTERS.methods in subscriptions);
    this.twin.isSubscribed = FILTERS.desired in subscriptions;
  }

  /** What it published before this still gets its acknowledgement. */
  close(why: Disconnect): void {
    if (this.#state === 'closed') return;
    const wasOpen = this.#state === 'open';
    this.#state = 'closed';
    // The will goes before the socket closes, so that it cannot land behind the events of the device's next connection.
    if (this.#will && this.#isWillDue && !WITHOUT_WILL.includes(why.code)) this.#uplink.send(this.#will);
    // MQTT allows no DISCONNECT before the CONNACK.
    this.socket.close(this.#uplink.settled, wasOpen ? why : undefined);
    this.#handedOver = this.#unreleased?.handOver(this.#uplink.settled);
    clearTimeout(this.#idle);
    clearTimeout(this.#expiry);
    this.onSubscriptions({});
    this.gateway.onClosed(this, why);
  }

  onRefusal(why: Disconnect, isTold: boolean): void {
    // The acknowledgement has said why, and a device that is cut off would only send the same event again.
    const staysConnected = isTold && (why.code === 'invalid-event' || why.code === 'over-limit');
    if (staysConnected) this.socket.holdUntil(this.gateway.sessions.close(this.session.clientId, null, why));
    else this.close(why);
  }

  saveUnreleased(): Promise<void> | undefined {
    return this.#unreleased?.save(Symbol());
  }

  /** The packet may repeat one of an earlier connection, so it and all behind it wait until that is known. */
  #beginQos2(packet: Packet): void {
    const close = (why: Disconnect) => this.close(why);
    this.#unreleased = new KeptUnreleased(this.#uplink.unreleased, this.session, this.gateway, close);
    this.socket.suspendUntil(this.#unreleased.taken.then(() => this.#state === 'open' && this.onPacket(packet)));
  }

  #publish(packet: IPublishPacket): void {
    const request = packet.topic.startsWith('$') && packet.messageId !== 0 && parseRequestTopic(packet.topic);
    if (request) this.#uplink.request(packet, () => this.#serve(request, packet.payload as Buffer));
    else this.#uplink.publish(packet);
    this.#answers?.hear(packet.topic, packet.payload as Buffer);
  }

  #serve(request: HubRequest, body: Buffer): Promise<void> {
    if (request.kind === 'method-answer') return this.methods.answer(request.id, request.status, body);
    return request.kind === 'report' ? this.twin.report(request.id, body) : this.twin.get(request.id);
  }

  #closeWhenProofExpires(): void {
    const { expiresAtMs, method } = this.authentication;
    const leftMs = expiresAtMs - Date.now();
    if (leftMs <= 0)
      this.close({ code: 'token-expired', reason: `Its ${method.type === 'x509' ? 'certificate' : 'token'} expired.` });
    else this.#expiry = setTimeout(() => this.#closeWhenProofExpires(), Math.min(leftMs, MAX_TIMER_MS));
  }
}

const isLasting = ({ clean, properties }: IConnectPacket) => !clean || Boolean(properties?.sessionExpiryInterval);

const isOfQos2 = (packet: Packet) => packet.cmd === 'pubrel' || (packet.cmd === 'publish' && packet.qos === 2);

const keepAliveOf = ({ keepalive }: IConnectPacket) => Math.min(MAX_KEEP_ALIVE_SECONDS, keepalive || Infinity);
