import type { IConnectPacket, IDisconnectPacket, Packet } from 'mqtt-packet';
import type { Disconnect } from '#core/api';
import { batched, errorText, retry } from '#core/base';
import type { ClientFaults, OpenedClientSession, Progress } from '#devices/broker';
import { watchKeepAlive } from '../keep-alive.js';
import type { PacketSocket, Receiver } from '../packet-socket.js';
import { DISCONNECT_WITH_WILL } from '../reason-codes.js';
import { Uplink } from '../uplink.js';
import { LONGEST_SESSION_SECONDS, type ClientAdmission } from './client-handshake.js';
import { maxPayloadBytes, type ClientIntakeParts } from './client-intake.js';
import { ClientSubscriptions, RETAIN_HANDLING, type SubscriptionParts } from './client-subscriptions.js';
import { Outflow } from './outflow.js';

/** What a gateway's clients share. */
export interface ClientParts extends SubscriptionParts, ClientIntakeParts {
  readonly faults: ClientFaults;
  readonly stopped: AbortSignal;
  /** `stored` resolves once its will is in the log, and its session in Postgres. */
  onClosed(connection: ClientConnection, why: Disconnect, stored: Promise<void>): void;
}

/** The side of a connection that only a bridge has, since it is the client of another broker. */
export interface Upstream {
  /** It gets the answers that only a broker sends. */
  onAnswer(packet: Packet): void;
  /** A message was acknowledged, and not stored. */
  onPassedOver(reason: string): void;
  onClosed(why: Disconnect, stored: Promise<void>): void;
}

export const TAKEN_OVER: Disconnect = {
  code: 'replaced',
  reason: 'Another connection has the same client id, or the session was ended.',
};

/** A place that has only moved past other people's messages is stored this often. */
const IDLE_SAVE_MS = 60_000;
const ANSWERS: readonly Packet['cmd'][] = ['suback', 'unsuback', 'pingresp', 'disconnect'];

const isBridging = (connect: IConnectPacket) => (connect as { bridgeMode?: boolean }).bridgeMode ?? false;

/** One live connection of a policy's client. */
export class ClientConnection implements Receiver {
  readonly session: OpenedClientSession;
  readonly #uplink: Uplink;
  readonly #outflow: Outflow;
  readonly #subscriptions: ClientSubscriptions;
  readonly #closed = new AbortController();
  readonly #noted = new Set<string>();
  #idle: NodeJS.Timeout | undefined;
  #expirySeconds: number;
  /** The will is due from a CONNACK that the client could hear, until it says goodbye. */
  #isWillDue = false;
  #isOpen = false;
  #saved = { changes: 0, atMs: performance.now() };
  #isSaving = false;

  constructor(
    private readonly socket: PacketSocket,
    readonly admission: ClientAdmission,
    private readonly parts: ClientParts,
    private readonly upstream?: Upstream,
  ) {
    const { connect, session, rights, intake, expirySeconds } = admission;
    const { flights = [], unreleased } = session.resumed?.progress ?? {};
    const save = expirySeconds > 0 ? () => this.#save(Symbol()) : undefined;
    const close = (why: Disconnect) => this.close(why);
    this.session = session;
    this.#expirySeconds = expirySeconds;
    const onRefusal = (why: Disconnect, isTold: boolean) => {
      if (!isTold) return close(why);
      this.#noteFault(why.reason);
      upstream?.onPassedOver(why.reason);
    };
    const isBridge = isBridging(connect);
    const uplinkOwner = { close, onRefusal, isBridge, saveUnreleased: save };
    this.#uplink = new Uplink(intake, parts.ingress, socket, uplinkOwner, unreleased);
    const owner = { deliver: () => this.#subscriptions.deliver(), onTooLarge: this.#onTooLarge, saveFlights: save };
    const outflow = (this.#outflow = new Outflow(socket, owner, Number(connect.properties?.receiveMaximum), flights));
    this.#subscriptions = new ClientSubscriptions(
      { session, rights, socket, outflow, isBridge, closed: this.#closed.signal, noteFault: this.#noteFault },
      parts,
    );
  }

  start(): void {
    const { socket, session } = this;
    const { connect, ends } = this.admission;
    socket.treatAsClient(maxPayloadBytes(this.parts.settings), { isBridge: isBridging(connect) });
    const isShortened = Number(connect.properties?.sessionExpiryInterval) > this.#expirySeconds;
    const properties = {
      maximumPacketSize: socket.maxPacketBytes,
      ...(isShortened && { sessionExpiryInterval: this.#expirySeconds }),
      ...(connect.clientId === '' && { assignedClientIdentifier: session.clientId }),
    };
    const sessionPresent = session.resumed !== undefined && connect.protocolVersion !== 3;
    if (!this.upstream) socket.send({ cmd: 'connack', returnCode: 0, reasonCode: 0, sessionPresent, properties });
    this.#isOpen = true;
    this.#isWillDue = !socket.hasHungUp;
    if (connect.keepalive) this.#idle = watchKeepAlive(socket, connect.keepalive, (why) => this.close(why));
    if (session.resumed) this.#subscriptions.resume(session.resumed.subscriptions, session.resumed.progress, ends);
    socket.attach(this);
  }

  /** Gives a bridge's session just these subscriptions. */
  follow(filters: readonly string[]): void {
    const kept = this.session.resumed?.subscriptions.map(({ filter }) => filter) ?? [];
    const subscriptions = filters.map((topic) => ({ topic, qos: 1 as const, rh: RETAIN_HANDLING.ifNew }));
    this.#change(async () => {
      await this.#subscriptions.unsubscribe(kept.filter((filter) => !filters.includes(filter)));
      if (filters.length > 0) await this.#subscriptions.subscribe({ subscriptions });
    });
  }

  onPacket(packet: Packet): void {
    if (this.upstream && ANSWERS.includes(packet.cmd)) return this.upstream.onAnswer(packet);
    const { messageId } = packet;
    switch (packet.cmd) {
      case 'publish':
        return this.#uplink.publish(packet);
      case 'puback':
        if (Number(packet.reasonCode) >= 0x80)
          this.#noteFault(`It has refused a message, with the reason code 0x${packet.reasonCode?.toString(16)}.`);
        return this.#outflow.complete(messageId);
      case 'pubcomp':
        return this.#outflow.complete(messageId);
      case 'pubrec':
        return this.#outflow.receive(messageId, packet.reasonCode);
      case 'pubrel':
        return this.#uplink.release(messageId);
      case 'pingreq':
        return void this.socket.send({ cmd: 'pingresp' });
      case 'subscribe':
        return this.#change(() =>
          this.#subscriptions.subscribe(packet, (granted, reason) =>
            this.socket.send({ cmd: 'suback', messageId, granted }, undefined, reason),
          ),
        );
      case 'unsubscribe':
        return this.#change(async () => {
          const granted = await this.#subscriptions.unsubscribe(packet.unsubscriptions);
          this.socket.send({ cmd: 'unsuback', messageId, granted });
        });
      case 'disconnect':
        return this.#disconnect(packet);
      default:
        return this.close({ code: 'protocol', reason: `A connected client may not send ${packet.cmd.toUpperCase()}.` });
    }
  }

  onRead(): void {
    this.#idle?.refresh();
    this.#uplink.applyBackpressure();
    this.#subscriptions.deliver();
  }

  onDrain(): void {
    this.#subscriptions.deliver();
  }

  onEnd(why: Disconnect): void {
    this.close(why);
  }

  /** Stores how far a lasting session has come. After a crash, what it was sent since is sent again. */
  checkpoint(): void {
    this.#subscriptions.giveUpOwed();
    const { changes, atMs } = this.#saved;
    const isDue = changes !== this.#outflow.changes || performance.now() - atMs > IDLE_SAVE_MS;
    // A failure has closed the connection.
    if (this.#expirySeconds > 0 && isDue && !this.#isSaving) this.#save(Symbol()).catch(() => {});
  }

  /** What it published before this still gets its acknowledgement. */
  close(why: Disconnect): void {
    if (this.#closed.signal.aborted) return;
    this.#closed.abort();
    clearTimeout(this.#idle);
    this.#idle = undefined;
    const { will, willDelaySeconds } = this.admission;
    // One that has lost its access may not speak through its will, and one whose session goes on is not gone.
    const isSilenced = why.code === 'unauthorized' || (why.code === 'replaced' && this.#expirySeconds > 0);
    const isWillDue = this.#isWillDue && !isSilenced;
    const isWillDelayed = isWillDue && Math.min(willDelaySeconds, this.#expirySeconds) > 0;
    if (will && isWillDue && !isWillDelayed) this.#uplink.send(will);
    // MQTT allows no DISCONNECT before the CONNACK.
    this.socket.close(this.#uplink.settled, this.#isOpen && !this.upstream ? why : undefined);
    this.#subscriptions.close();
    const { sessions, stopped: signal } = this.parts;
    const stored = this.#uplink.settled.then(() => {
      const closing = { expirySeconds: this.#expirySeconds, progress: this.#progress(), isWillDelayed };
      return retry(() => sessions.close(this.session, closing), { signal });
    });
    this.parts.onClosed(this, why, stored);
    this.upstream?.onClosed(why, stored);
  }

  #progress(): Progress {
    const stored = this.session.resumed?.progress;
    if (stored && !this.#isOpen) return stored;
    return { ...this.#subscriptions.progress(), unreleased: [...this.#uplink.unreleased].map(Number) };
  }

  readonly #save = batched(
    (call: symbol) => call,
    async () => {
      const { sessions, stopped: signal } = this.parts;
      this.#saved = { changes: this.#outflow.changes, atMs: performance.now() };
      this.#isSaving = true;
      const isOwn = await retry(() => sessions.save(this.session, this.#progress()), { signal });
      this.#isSaving = false;
      if (isOwn) return;
      this.close(TAKEN_OVER);
      throw new Error(TAKEN_OVER.reason);
    },
  );

  /** It comes after the client's earlier publishes, and its later packets wait, as if all were done at once. */
  #change(change: () => Promise<void>): void {
    const onFailure = (error: unknown) =>
      this.close({ code: 'hub-unavailable', reason: `Its subscription could not be stored: ${errorText(error)}` });
    this.socket.suspendUntil(this.#uplink.settled.then(change).catch(onFailure));
  }

  #disconnect({ reasonCode = 0, properties }: IDisconnectPacket): void {
    if (reasonCode < DISCONNECT_WITH_WILL) this.#isWillDue = false;
    const asked = properties?.sessionExpiryInterval;
    if (typeof asked === 'number' && this.#expirySeconds > 0)
      this.#expirySeconds = Math.min(asked, LONGEST_SESSION_SECONDS);
    this.close({ code: 'closed-by-device', reason: 'The client sent DISCONNECT.' });
  }

  readonly #onTooLarge = (topic: string, bytes: number): void =>
    this.#noteFault(`It was not sent a message on "${topic}", since it takes no packet of ${bytes} bytes.`);

  /** A client that goes on making mistakes must not keep Postgres busy. */
  readonly #noteFault = (reason: string): void => {
    if (this.#noted.size >= 20 || this.#noted.has(reason)) return;
    this.#noted.add(reason);
    void this.parts.faults.note(this.session, reason);
  };
}
