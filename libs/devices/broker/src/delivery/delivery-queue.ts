import type { Delivery } from './publication.js';

/** This stands for the objects of a delivery. */
const OVERHEAD_BYTES = 64;
const COMPACT_AFTER = 1024;

const bytesOf = ({ publication: { topic, payload } }: Delivery) => OVERHEAD_BYTES + topic.length + payload.length;

/** Deliveries that wait for room at their client. */
export class DeliveryQueue {
  bytes = 0;
  #items: Delivery[] = [];
  #head = 0;

  get all(): Delivery[] {
    return this.#items.slice(this.#head);
  }

  push(delivery: Delivery): void {
    this.#items.push(delivery);
    this.bytes += bytesOf(delivery);
  }

  putBack(deliveries: readonly Delivery[]): void {
    this.#items = [...deliveries, ...this.all];
    this.#head = 0;
    for (const delivery of deliveries) this.bytes += bytesOf(delivery);
  }

  shift(): Delivery | undefined {
    const delivery = this.#items[this.#head];
    if (!delivery) return undefined;
    this.bytes -= bytesOf(delivery);
    this.#head++;
    if (this.bytes === 0 || (this.#head > COMPACT_AFTER && 2 * this.#head > this.#items.length)) {
      this.#items = this.all;
      this.#head = 0;
    }
    return delivery;
  }
}
