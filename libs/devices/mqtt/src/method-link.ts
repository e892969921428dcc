import { retry } from '#core/base';
import type { MethodDelivery, Session } from '#devices/registry';
import { CoalescedTask } from './coalesced-task.js';
import type { PacketSocket } from './packet-socket.js';

const ANSWER_RETRY_MS = 30_000;

/** One connection's direct methods. */
export class MethodLink {
  readonly calls: CoalescedTask;
  #isSubscribed = false;

  constructor(
    private readonly session: Session,
    private readonly socket: PacketSocket,
    private readonly delivery: MethodDelivery,
    gatewayStopped: AbortSignal,
  ) {
    this.calls = new CoalescedTask(() => this.#sendCalls(), gatewayStopped);
  }

  follow(isSubscribed: boolean): void {
    const isNew = isSubscribed && !this.#isSubscribed;
    this.#isSubscribed = isSubscribed;
    if (isNew) this.calls.wake();
  }

  answer(callId: string, status: number, body: Buffer): Promise<void> {
    const store = () => this.delivery.answer(this.session.clientId, callId, status, body);
    return retry(store, { signal: AbortSignal.timeout(ANSWER_RETRY_MS) });
  }

  /** Calls always go at QoS 0, so that nothing sends one again. */
  async #sendCalls(): Promise<void> {
    await this.socket.drained();
    if (!this.#isSubscribed) return;
    for (const { id, name, payload } of await this.delivery.take(this.session))
      this.socket.publish(`$iothub/methods/POST/${name}/?$rid=${id}`, payload);
  }
}
