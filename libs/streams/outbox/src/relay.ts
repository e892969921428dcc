import { backoffMs, errorText, type Log } from '#core/base';
import type { Sql } from '#platform/postgres';
import type { Chores } from '#platform/service';
import { InHand, LARGE_BYTES } from './in-hand.js';
import { nextStep, type NextStep } from './next-step.js';
import { setBatchesAside } from './notices.js';
import {
  endReservations,
  giveUp,
  lockDueHeads,
  postpone,
  putOff,
  readBatches,
  removeSent,
  split,
  type Head,
} from './queues.js';
import { OUTBOX_CHANNEL, PartlyTaken, Refusal, type Plan, type Sender } from './sender.js';

const MOST_BYTES_A_TRY = 2 * 1024 * 1024;
/** That is about 30,000 notices. */
const A_DIGEST = { batches: 30_000, bytes: 16 * 1024 * 1024 };
/** This finds the batches of a relay that has died. */
const LOOK_EVERY_MS = 10_000;
/** Other processes leave a large batch this long to the one that has it in hand. */
export const RESERVED_MS = 3000;

/** Sends one kind's queues: each in order and at least once. One that fails holds up no other. */
export class Relay {
  readonly inHand = new InHand();
  readonly #sending = new Map<number, Promise<void>>();
  readonly #wake: () => void;
  /** This finds a reserved batch that has dropped out of hand. */
  readonly #afterReservations: NodeJS.Timeout;

  constructor(
    private readonly sender: Sender,
    private readonly database: Sql,
    private readonly log: Log,
    chores: Chores,
  ) {
    this.#wake = chores.repeat({
      purpose: `send what waits for a ${sender.kind}`,
      channel: OUTBOX_CHANNEL,
      everyMs: LOOK_EVERY_MS,
      round: () => this.#sendDue(),
    });
    this.#afterReservations = setTimeout(this.#wake, RESERVED_MS).unref();
  }

  /** Resolves when the tries that are under way have ended. */
  settled(): Promise<unknown> {
    return Promise.all(this.#sending.values());
  }

  /** Takes the place of a `NOTIFY`, which any process might answer. */
  handOver(id: number, payload: Buffer): void {
    this.inHand.add(id, payload);
    if (payload.length >= LARGE_BYTES) this.#afterReservations.refresh();
    this.#wake();
  }

  async #sendDue(): Promise<void> {
    const { kind, lockMs, queuesAtOnce } = this.sender;
    const known = this.inHand.ids;
    const busy = [...this.#sending.keys()];
    const heads = await lockDueHeads(this.database, kind, lockMs, queuesAtOnce - busy.length, { busy, known });
    // Another relay has them, or their queue has to wait.
    if (heads.length + busy.length === 0 && known.length > 0) await this.#letGo(known);
    for (const head of heads) {
      const sent = this.#try(head)
        .catch((error) => this.log.debug(`Cannot note what became of a batch for a ${kind}: ${errorText(error)}`))
        .finally(() => {
          this.#sending.delete(head.id);
          this.#wake();
        });
      this.#sending.set(head.id, sent);
    }
  }

  /** A batch that stayed reserved would now be nobody's, and hold up its queue. */
  async #letGo(ids: number[]): Promise<void> {
    this.inHand.remove(ids);
    if (await endReservations(this.database, ids)) this.#wake();
  }

  async #try(head: Head): Promise<void> {
    const plan: Plan = (await this.sender.planFor?.(head.destination)) ?? { target: head.target };
    const { target, isDigest = false, isOneAtATime } = plan;
    // The plan may change meanwhile, so a long wait is taken in steps.
    const waitMs = Math.min(plan.waitMs ?? 0, this.sender.lockMs);
    if (waitMs > 0) return putOff(this.database, head, waitMs).then(() => this.#wakeIn(waitMs));
    if (isOneAtATime && head.items > 1) return split(this.database, head, 1);
    // A digest is never split, so it counts as one item.
    return this.#send({ ...head, target, ...(isDigest && { items: 1, isPart: false }) }, isDigest);
  }

  async #send(head: Head, isDigest: boolean, known = this.inHand.ids): Promise<void> {
    const most = isDigest ? A_DIGEST : { batches: this.sender.batchesATry, bytes: MOST_BYTES_A_TRY };
    const batches = await readBatches(this.database, head, most, known);
    const payloads = batches.flatMap(({ id, payload }) => payload ?? this.inHand.get(id) ?? []);
    // One has dropped out of hand meanwhile.
    if (payloads.length < batches.length) return this.#send(head, isDigest, []);
    const [first, ...more] = payloads;
    if (!first) return;
    const ids = batches.map(({ id }) => id);
    this.inHand.remove(ids);
    await this.sender.send({ ...head, payloads: [first, ...more] }).then(
      () => removeSent(this.database, head, ids),
      (error: unknown) => this.#noteFailure(head, error, isDigest ? ids : undefined),
    );
  }

  async #noteFailure(head: Head, error: unknown, digestIds: number[] | undefined): Promise<void> {
    const cause = errorText(error);
    const step: NextStep =
      error instanceof PartlyTaken ? { kind: 'give-up' } : nextStep(error instanceof Refusal, head);
    switch (step.kind) {
      case 'halve':
        return split(this.database, head, Math.ceil(head.items / 2));
      case 'give-up':
        return digestIds ? setBatchesAside(this.database, digestIds, cause) : giveUp(this.database, head, cause);
      case 'repeat': {
        const waitMs = backoffMs(step.refusals || head.tries, this.sender.lockMs);
        await postpone(this.database, head, waitMs, cause, step.refusals);
        this.#wakeIn(waitMs);
      }
    }
  }

  #wakeIn(waitMs: number): void {
    // A timer may go off up to a millisecond early, when the head would not be due yet.
    setTimeout(this.#wake, waitMs + 2).unref();
  }
}
