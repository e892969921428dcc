import type { Effect } from '#streams/leases';

/** A `NOTIFY` on it wakes every relay. */
export const OUTBOX_CHANNEL = 'outbox';

/** What waits in the outbox for one destination. Batches of one kind, origin and destination form a queue, and leave in order. */
export interface Batch<Target = unknown> {
  readonly kind: string;
  /** `GROUP/TASK`, or the group's id alone if its tasks share the queue. A channel's is `alarms`. */
  readonly origin: string;
  /** The name that users know it by. */
  readonly destination: string;
  /** What the sender needs to reach it. */
  readonly target: Target;
  readonly contentType?: string;
  /** For a stream, a Kafka record batch. For any other kind, a JSON array of the items. */
  readonly payload: Buffer;
  readonly items: number;
}

/** A JSON value that a group sends out of the hub. */
export interface ItemEffect extends Effect {
  readonly destination: string;
  readonly target: unknown;
  /** That of a batch of such items. */
  readonly contentType: string;
  readonly body: string;
}

/** One try to send the oldest batches of a queue. */
export interface Delivery<Target = unknown> extends Omit<Batch<Target>, 'payload' | 'items'> {
  /** It is the same on each try of the same items, so that a receiver can drop repeats. */
  readonly requestId: string;
  /** Nothing else uses them any more. */
  readonly payloads: readonly [Buffer, ...Buffer[]];
}

/** How a channel's next try is made. */
export interface Plan<Target = unknown> {
  /** It takes the place of the batch's own. */
  readonly target: Target;
  /** The queue may not send for so long yet. */
  readonly waitMs?: number;
  readonly isOneAtATime?: boolean;
  /** All that waits leaves as one message, so a refusal is about all of it. */
  readonly isDigest?: boolean;
}

/** Takes one kind of batch out of the hub's database. The outbox does the ordering, the retries and the expiry. */
export interface Sender<Target = unknown> {
  readonly kind: string;
  /** How long a try may take before another process may repeat it. No wait between tries is longer. */
  readonly lockMs: number;
  readonly queuesAtOnce: number;
  /** More than one is only for a sender that never throws a `Refusal`. */
  readonly batchesATry: number;
  /** This is for a sender whose destinations differ, or change. */
  planFor?(destination: string): Promise<Plan<Target>>;
  /** Resolves once the destination has it all. After any error it is tried again. */
  send(delivery: Delivery<Target>): Promise<void>;
}

/** The destination has blamed the items themselves. If that lasts, the guilty ones become dead letters. */
export class Refusal extends Error {}

/** Some of the recipients have the items, and would get them again with each try. So there is no other. */
export class PartlyTaken extends Error {}
