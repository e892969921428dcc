import type { CommandDelivery, Delivery } from '#commands';
import type { Session } from '#devices';
import { retry, Wakeup } from '#foundation';
import type { PacketSocket } from './packet-socket.js';
import { commandTopic } from './topics.js';

/** Sends one connection its commands, one at a time, for as long as it is subscribed. */
export class Downlink {
  readonly #news = new Wakeup();
  #subscription: { qos: 0 | 1; ended: AbortController } | undefined;
  #inFlight: { commandId: number; packetId: number } | undefined;
  #lastPacketId = 0;

  constructor(
    private readonly session: Session,
    private readonly socket: PacketSocket,
    private readonly commands: CommandDelivery,
    private readonly gatewayStopped: AbortSignal,
  ) {}

  /** With no QoS, the subscription ends. */
  subscribe(qos: 0 | 1 | undefined): void {
    if (qos === this.#subscription?.qos) return;
    this.#subscription?.ended.abort();
    this.#subscription = qos === undefined ? undefined : { qos, ended: new AbortController() };
    // Only the abort ends it.
    if (this.#subscription) this.#deliver(this.#subscription.qos, this.#subscription.ended.signal).catch(() => {});
  }

  wake(): void {
    this.#news.notify();
  }

  acknowledge(packetId: number | undefined): void {
    if (!this.#inFlight || packetId !== this.#inFlight.packetId) return;
    this.#complete(this.#inFlight.commandId);
    this.#inFlight = undefined;
  }

  async #deliver(qos: 0 | 1, signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      const { delivery, againInMs } = await retry(() => this.commands.take(this.session), { signal });
      if (delivery) this.#send(delivery, qos);
      await this.#news.wait(againInMs, signal);
    }
  }

  #send(delivery: Delivery, qos: 0 | 1): void {
    const topic = commandTopic(this.session.deviceId, delivery);
    const packet = { cmd: 'publish', topic, payload: delivery.body, qos, dup: false, retain: false } as const;
    // At QoS 0 the device has asked not to be heard from.
    if (qos === 0) return this.socket.send(packet, () => this.#complete(delivery.id));

    // A repeat keeps its packet id, so a late answer to the first copy still counts.
    const dup = this.#inFlight?.commandId === delivery.id;
    if (!dup)
      this.#inFlight = { commandId: delivery.id, packetId: (this.#lastPacketId = (this.#lastPacketId % 0xffff) + 1) };
    this.socket.send({ ...packet, dup, messageId: this.#lastPacketId });
  }

  /** Goes on after the connection has closed. If the gateway stops first, the command is sent again. */
  #complete(commandId: number): void {
    retry(() => this.commands.complete(commandId), { signal: this.gatewayStopped }).then(this.#news.notify, () => {});
  }
}
