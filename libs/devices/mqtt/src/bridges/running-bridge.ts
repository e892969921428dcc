import type { IConnectPacket, Packet } from 'mqtt-packet';
import type { Disconnect } from '#core/api';
import { backoffMs, errorText, pause, retry, type Log } from '#core/base';
import { clientIdOfBridge, faultOfRights, type BridgeLeases, type HeldBridge } from '#devices/broker';
import type { Policies } from '#platform/access';
import type { WebhookGuard } from '#streams/outbox';
import { admitClient } from '../clients/client-handshake.js';
import { maxPayloadBytes } from '../clients/client-intake.js';
import { RETAIN_HANDLING } from '../clients/client-subscriptions.js';
import type { Clients } from '../clients/clients.js';
import type { PacketSocket } from '../packet-socket.js';
import { dial, KEEP_ALIVE_SECONDS, OtherVersion, type Dialed } from './dial.js';

const LONGEST_BACKOFF_MS = 5000;
/** A message that was passed over is the bridge's problem for so long. */
const PASSED_OVER_SHOWN_MS = 3_600_000;
/** Publishes count up from 1, and take long to get here. */
const SUBSCRIBE_ID = 0xffff;
const UNSUBSCRIBE_ID = 0xfffe;
const STOPPED: Disconnect = { code: 'closed-by-device', reason: 'The bridge was changed or stopped.' };

export interface BridgeParts {
  readonly clients: Clients;
  readonly policies: Policies;
  readonly leases: BridgeLeases;
  readonly guard: WebhookGuard;
  readonly log: Log;
}

/**
 * Keeps one bridge connected. After the handshake MQTT's publishes are the same both ways, so the other broker is then
 * served as a policy's client is: what it sends is acknowledged once it is stored, and its session is a place in the log.
 */
export class RunningBridge {
  readonly ended: Promise<void>;
  readonly #stopped = new AbortController();
  #subscribed: readonly string[];
  #asked: readonly string[] = [];
  #refusedFilters: string | undefined;
  #passedOver: { readonly problem: string; readonly end: NodeJS.Timeout } | undefined;
  #isConnected = false;
  #reported: Promise<unknown> = Promise.resolve();

  constructor(
    readonly held: HeldBridge,
    private readonly parts: BridgeParts,
    after: Promise<void> | undefined,
  ) {
    this.#subscribed = held.subscribed;
    this.ended = this.#run(after);
  }

  stop(): void {
    this.#stopped.abort();
    clearTimeout(this.#passedOver?.end);
  }

  async #run(after: Promise<void> | undefined): Promise<void> {
    const { signal } = this.#stopped;
    await after;
    for (let failures = 1; !signal.aborted; failures++) {
      const begunMs = performance.now();
      const problem = await this.#connect().catch((error: unknown) => `It cannot connect. ${errorText(error)}`);
      if (signal.aborted) return;
      if (performance.now() - begunMs > LONGEST_BACKOFF_MS) failures = 1;
      if (failures === 1) this.parts.log.warn(`The bridge "${this.held.name}": ${problem}`);
      this.#isConnected = false;
      this.#record(() => this.parts.leases.report(this.held.name, false, problem));
      await pause(backoffMs(failures, LONGEST_BACKOFF_MS), signal);
    }
  }

  /** Resolves to why the connection ended. */
  async #connect(): Promise<string> {
    const { clients, policies } = this.parts;
    const { name, terms } = this.held;
    const policy = await policies.get(terms.policy);
    const fault = faultOfRights(terms, policy.topics);
    if (fault) return fault;
    const { socket, connack } = await this.#dial();
    // From now on the other broker has a session, even if no SUBSCRIBE reaches it.
    if (!connack.sessionPresent) this.#noteSubscribed([]);
    const keepalive = connack.properties?.serverKeepAlive || KEEP_ALIVE_SECONDS;
    const properties = { receiveMaximum: connack.properties?.receiveMaximum };
    const local = {
      cmd: 'connect',
      clientId: clientIdOfBridge(name),
      clean: false,
      bridgeMode: true,
      keepalive,
      properties,
    };
    const pings = setInterval(() => socket.send({ cmd: 'pingreq' }), keepalive * 500);
    try {
      const admission = await admitClient(local as IConnectPacket, policy, () => true, clients);
      if ('refusal' in admission) return admission.reason;
      return await new Promise<string>((resolve) => {
        const stop = () => connection.close(STOPPED);
        const { signal } = this.#stopped;
        this.#isConnected = true;
        this.#refusedFilters = undefined;
        this.#reportProblems();
        this.#subscribe(socket);
        const connection = clients.open(socket, admission, {
          onAnswer: (packet) => this.#onAnswer(packet),
          onPassedOver: (reason) => this.#onPassedOver(reason),
          onClosed: ({ reason }, stored) => {
            signal.removeEventListener('abort', stop);
            void stored.catch(() => {}).then(() => resolve(`Its connection ended. ${reason}`));
          },
        });
        connection.follow(terms.publish);
        if (signal.aborted) stop();
        else signal.addEventListener('abort', stop);
      });
    } finally {
      clearInterval(pings);
      if (socket.isOpen) socket.close();
    }
  }

  /** MQTT 5 keeps properties and the retain flag, and sends nothing back to its publisher. Some brokers have only 3.1.1. */
  async #dial(): Promise<Dialed> {
    const addresses = await this.parts.guard.addressesOf(this.held.terms.url, 'bridge');
    const maxBytes = maxPayloadBytes(this.parts.clients.settings);
    const attempt = (version: 4 | 5) => dial(this.held, { addresses, version, maxBytes }, this.#stopped.signal);
    return attempt(5).catch((error: unknown) => {
      if (error instanceof OtherVersion) return attempt(4);
      throw error;
    });
  }

  /** Each SUBSCRIBE brings the retained messages, so one that the session has is not sent again. */
  #subscribe(socket: PacketSocket): void {
    const wanted = this.held.terms.subscribe;
    const present = this.#subscribed;
    const unsubscriptions = present.filter((filter) => !wanted.includes(filter));
    if (unsubscriptions.length > 0) socket.send({ cmd: 'unsubscribe', messageId: UNSUBSCRIBE_ID, unsubscriptions });
    this.#asked = wanted.filter((filter) => !present.includes(filter));
    const options = { qos: 1, nl: true, rap: true, rh: RETAIN_HANDLING.ifNew } as const;
    const subscriptions = this.#asked.map((topic) => ({ topic, ...options }));
    if (subscriptions.length > 0) socket.send({ cmd: 'subscribe', messageId: SUBSCRIBE_ID, subscriptions });
  }

  #onAnswer(packet: Packet): void {
    if (packet.cmd !== 'suback' && packet.cmd !== 'unsuback') return;
    const isMissing = (_: string, index: number) => packet.cmd !== 'suback' || Number(packet.granted[index]) >= 0x80;
    const missing = this.#asked.filter(isMissing);
    this.#noteSubscribed(this.held.terms.subscribe.filter((filter) => !missing.includes(filter)));
    if (packet.cmd !== 'suback' || missing.length === 0) return;
    this.#refusedFilters = `The other broker refused the subscription to "${missing.join('", "')}".`;
    this.#reportProblems();
  }

  /** Only the first is shown, so that many cannot keep Postgres busy. */
  #onPassedOver(reason: string): void {
    if (this.#passedOver || this.#stopped.signal.aborted) return;
    const forget = () => {
      this.#passedOver = undefined;
      this.#reportProblems();
    };
    this.#passedOver = {
      problem: `It has passed over a message. ${reason}`,
      end: setTimeout(forget, PASSED_OVER_SHOWN_MS),
    };
    this.#reportProblems();
  }

  #noteSubscribed(filters: readonly string[]): void {
    this.#subscribed = filters;
    this.#record(() => this.parts.leases.noteSubscribed(this.held.name, filters));
  }

  /** While it is not connected, the cause of that is its problem. */
  #reportProblems(): void {
    const problem = [this.#refusedFilters, this.#passedOver?.problem].join(' ').trim() || null;
    if (this.#isConnected) this.#record(() => this.parts.leases.report(this.held.name, true, problem));
  }

  #record(store: () => Promise<void>): void {
    this.#reported = this.#reported.then(() => retry(store, { signal: this.#stopped.signal })).catch(() => {});
  }
}
