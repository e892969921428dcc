import { backoffMs, errorText, must, sum, type Log } from '#core/base';
import type { Sql } from '#platform/postgres';
import type { Chores } from '#platform/service';
import { nextStep } from './next-step.js';
import { giveUp, halve, lockDueHeads, postpone, readBatches, removeSent, type Head } from './queues.js';
import { Refusal, type Sender } from './sender.js';

export const OUTBOX_CHANNEL = 'outbox';
/** This finds the batches of a relay that has died. */
const LOOK_EVERY_MS = 10_000;
const MOST_IN_HAND = { batches: 1000, bytes: 32 * 1024 * 1024 };

/** Sends one kind's queues: each in order and at least once. One that fails holds up no other. */
export class Relay {
  /** The payloads that this process has just stored, by id. Reading them back would cost more than all else here. */
  readonly #inHand = new Map<number, Buffer>();
  readonly #sending = new Map<number, Promise<void>>();
  readonly #wake: () => void;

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
  }

  /** Resolves when the tries that are under way have ended. */
  settled(): Promise<unknown> {
    return Promise.all(this.#sending.values());
  }

  /** Takes the place of a `NOTIFY`, which any process might answer. */
  handOver(id: number, payload: Buffer): void {
    const bytes = sum([...this.#inHand.values()].map(({ length }) => length));
    if (bytes > MOST_IN_HAND.bytes || this.#inHand.size > MOST_IN_HAND.batches) this.#inHand.clear();
    this.#inHand.set(id, payload);
    this.#wake();
  }

  async #sendDue(): Promise<void> {
    const { kind, lockMs, queuesAtOnce } = this.sender;
    const known = [...this.#inHand.keys()];
    const busy = [...this.#sending.keys()];
    const heads = await lockDueHeads(this.database, kind, lockMs, queuesAtOnce - busy.length, busy);
    // Another relay has them, or their queue has to wait.
    if (heads.length + busy.length === 0) for (const id of known) this.#inHand.delete(id);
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

  async #send(head: Head): Promise<void> {
    const inHand = new Map(this.#inHand);
    const batches = await readBatches(this.database, head, this.sender.batchesATry, [...inHand.keys()]);
    const [first, ...more] = batches.map(({ id, payload }) => payload ?? must(inHand.get(id), 'it was left out'));
    if (!first) return;
    const ids = batches.map(({ id }) => id);
    for (const id of ids) this.#inHand.delete(id);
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
