import { backoffMs, errorText, type Log } from '#core/base';
import type { Sql } from '#platform/postgres';
import type { Chores } from '#platform/service';
import { InHand, LARGE_BYTES } from './in-hand.js';
import { nextStep } from './next-step.js';
import { giveUp, halve, lockDueHeads, postpone, readBatches, removeSent, type Head } from './queues.js';
import { Refusal, type Sender } from './sender.js';

export const OUTBOX_CHANNEL = 'outbox';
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
    if (heads.length + busy.length === 0) this.inHand.remove(known);
    for (const head of heads) {
      const sent = this.#send(head)
        .catch((error) => this.log.debug(`Cannot note what became of a batch for a ${kind}: ${errorText(error)}`))
        .finally(() => {
          this.#sending.delete(head.id);
          this.#wake();
        });
      this.#sending.set(head.id, sent);
    }
  }

  async #send(head: Head, known = this.inHand.ids): Promise<void> {
    const batches = await readBatches(this.database, head, this.sender.batchesATry, known);
    const payloads = batches.flatMap(({ id, payload }) => payload ?? this.inHand.get(id) ?? []);
    // One has dropped out of hand meanwhile.
    if (payloads.length < batches.length) return this.#send(head, []);
    const [first, ...more] = payloads;
    if (!first) return;
    const ids = batches.map(({ id }) => id);
    this.inHand.remove(ids);
    await this.sender.send({ ...head, payloads: [first, ...more] }).then(
      () => removeSent(this.database, head, ids),
      (error: unknown) => this.#noteFailure(head, error),
    );
  }

  async #noteFailure(head: Head, error: unknown): Promise<void> {
    const step = nextStep(error instanceof Refusal, head);
    switch (step.kind) {
      case 'halve':
        return halve(this.database, head);
      case 'give-up':
        return giveUp(this.database, head, `The ${head.kind} "${head.destination}" refused it. ${errorText(error)}`);
      case 'repeat': {
        const waitMs = backoffMs(step.refusals || head.tries, this.sender.lockMs);
        await postpone(this.database, head, waitMs, errorText(error), step.refusals);
        setTimeout(this.#wake, waitMs).unref();
      }
    }
  }
}
