import type { Subscriptions } from '#core/api';
import { retry, Wakeup } from '#core/base';
import { covers } from '#core/device-model';
import type { CommandDelivery, Delivery } from '#devices/commands';
import type { Session } from '#devices/registry';
import type { AnswerLink } from './answer-link.js';
import { commandTopic } from './command-topic.js';
import { commandProperties } from './packet-properties.js';
import type { PacketSocket } from './packet-socket.js';

/** Firmware subscribes to its topics one after the other, and a waiting command may be for the last. */
const SUBSCRIBING_MS = 3000;

/** Sends one connection its commands, one at a time, for as long as it is subscribed. */
export class Downlink {
  readonly #news = new Wakeup();
  #filters: [filter: string, qos: 0 | 1][] = [];
  #subscribedAtMs = 0;
  #running: AbortController | undefined;
  #inFlight: { commandId: number; packetId: number } | undefined;
  #lastPacketId = 0;

  constructor(
    private readonly session: Session,
    private readonly socket: PacketSocket,
    private readonly commands: CommandDelivery,
    private readonly gatewayStopped: AbortSignal,
    /** Stock firmware has one, and only its answer completes a command. */
    private readonly answers: AnswerLink | undefined,
  ) {}

  follow(subscriptions: Subscriptions): void {
    this.#filters = Object.entries(subscriptions).filter(([filter]) => !filter.startsWith('$'));
    this.#subscribedAtMs = performance.now();
    if (this.#filters.length === 0) {
      this.#running?.abort();
      this.#running = undefined;
    } else if (this.#running) {
      this.wake();
    } else {
      this.#running = new AbortController();
      // Only the abort ends it.
      this.#deliver(this.#running.signal).catch(() => {});
    }
  }

  wake(): void {
    this.#news.notify();
  }

  /** In MQTT 5 a device can refuse a command. */
  acknowledge(packetId: number | undefined, reasonCode = 0): void {
    if (!this.#inFlight || packetId !== this.#inFlight.packetId) return;
    const { commandId } = this.#inFlight;
    this.#inFlight = undefined;
    const reason = `The device answered with the reason code ${reasonCode}.`;
    this.#settle(() =>
      reasonCode < 0x80 ? this.#delivered(commandId, 1) : this.commands.giveUp(commandId, 'rejected', reason),
    );
  }

  async #deliver(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      const { delivery, againInMs } = await retry(() => this.commands.take(this.session), { signal });
      if (delivery) await this.#send(delivery, signal);
      if (!signal.aborted) await this.#news.wait(againInMs, signal);
    }
  }

  async #send(delivery: Delivery, signal: AbortSignal): Promise<void> {
    const { id, body: payload } = delivery;
    const topic = delivery.topic ?? commandTopic(this.session.clientId, delivery);
    const qos = await this.#qosOf(topic, signal);
    if (signal.aborted) return;
    const giveUp = (reason: string) => this.#settle(() => this.commands.giveUp(id, 'undeliverable', reason));
    if (qos === undefined) {
      const named = delivery.topic ? `The command's topic is "${topic}"` : 'The command names no topic';
      return giveUp(`${named}, and the device listens to "${this.#filters.map(([filter]) => filter).join('", "')}".`);
    }

    // A repeat keeps its packet id, so a late answer to the first copy still counts.
    const dup = qos === 1 && this.#inFlight?.commandId === id;
    if (qos === 1 && !dup)
      this.#inFlight = { commandId: id, packetId: (this.#lastPacketId = (this.#lastPacketId % 0xffff) + 1) };
    const properties = commandProperties(delivery);
    const packet = {
      cmd: 'publish',
      topic,
      payload,
      qos,
      dup,
      retain: false,
      messageId: this.#lastPacketId,
      properties,
    } as const;
    // At QoS 0 the device has asked not to be heard from.
    const onWritten = qos === 0 ? () => this.#settle(() => this.#delivered(id, 0)) : undefined;
    this.answers?.expect();
    if (!this.socket.send(packet, onWritten)) giveUp("It is larger than the device's maximum packet size.");
  }

  #delivered(id: number, qos: 0 | 1): Promise<void> {
    if (this.answers)
      return this.commands.leaveUnconfirmed(id, 'No answer of the device shows that it was carried out.');
    if (qos === 0)
      return this.commands.leaveUnconfirmed(id, 'The device subscribes with QoS 0, and acknowledges nothing.');
    return this.commands.complete(id);
  }

  async #qosOf(topic: string, signal: AbortSignal): Promise<0 | 1 | undefined> {
    for (;;) {
      const granted = this.#filters.filter(([filter]) => covers(filter, topic)).map(([, qos]) => qos);
      if (granted.length > 0) return granted.includes(1) ? 1 : 0;
      const leftMs = this.#subscribedAtMs + SUBSCRIBING_MS - performance.now();
      if (leftMs <= 0 || signal.aborted) return undefined;
      await this.#news.wait(leftMs, signal);
    }
  }

  /** Goes on after the connection has closed. If the gateway stops first, the command is sent again. */
  #settle(store: () => Promise<void>): void {
    retry(store, { signal: this.gatewayStopped }).then(this.#news.notify, () => {});
  }
}
