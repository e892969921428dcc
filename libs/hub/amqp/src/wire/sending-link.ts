import { randomBytes } from 'node:crypto';
import rhea, { type EventContext, type Message } from 'rhea';
import { Wakeup } from '#core/base';
import { toAmqpFault } from './faults.js';
import { Link, SETTLE_MODE } from './link.js';
import type { Pipe } from './pipe.js';
import { outcomeOf, type RheaDelivery, type RheaSender } from './rhea-internals.js';

/** The receiver's mode in which it waits for the hub to settle first. */
const SETTLES_SECOND = 1;
/** .NET's service SDK makes a GUID of a delivery's tag. */
const TAG_BYTES = 16;

/** What the peer asked for when it attached. */
export interface AttachOptions {
  readonly filters: readonly unknown[];
  readonly properties: Readonly<Record<string, unknown>>;
  readonly capabilities: readonly unknown[];
}

/** A link on which the hub sends. A message is encoded only when it can leave at once, so none piles up in rhea. */
export class SendingLink extends Link<RheaSender> {
  readonly #waiting: (() => void)[] = [];
  #sendings = 0;
  #isDrainAsked = false;

  constructor(
    sender: RheaSender,
    private readonly pipe: Pipe,
  ) {
    super(sender);
    this.signal.addEventListener('abort', () => this.wake());
    // rhea's own way to drain counts the credit down one by one, and a peer may give billions.
    sender._get_drain = () => true;
    sender.on('sender_flow', () => (this.#isDrainAsked = false));
    sender.on('sender_draining', () => {
      this.#isDrainAsked = true;
      this.#answerDrain();
    });
  }

  get name(): string {
    return this.end.name;
  }

  get attachOptions(): AttachOptions {
    const { source, properties, desired_capabilities } = this.end;
    return {
      filters: Object.values(source?.filter ?? {}).map((filter): unknown => rhea.types.unwrap(filter)),
      properties: properties ?? {},
      capabilities: [desired_capabilities].flat(),
    };
  }

  /** `settled` is for `send`, and `unsettled` for `offer`. */
  open(mode: keyof typeof SETTLE_MODE): void {
    this.end.local.attach.snd_settle_mode = SETTLE_MODE[mode];
    // .NET's library takes the mode of this answer for its own.
    if (this.end.rcv_settle_mode === SETTLES_SECOND) this.end.local.attach.rcv_settle_mode = SETTLES_SECOND;
    this.confirm();
  }

  /** Resolves when a message could leave. Like `send`, it rejects once the link is gone. */
  async room(): Promise<void> {
    while (!this.#hasRoom()) await this.#change();
  }

  async send<Item>(items: readonly Item[], toMessage: (item: Item) => Message): Promise<void> {
    this.#sendings++;
    for (const item of items) {
      while (!this.#hasRoom()) await this.#change();
      this.#transfer(toMessage(item));
    }
    this.#sendings--;
    this.#answerDrain();
  }

  /** Says whether the peer settled it for good, by accepting or rejecting it within `ms`. */
  async offer(message: Message, ms: number): Promise<boolean> {
    if (this.signal.aborted || !this.#hasRoom()) return false;
    const delivery = this.#transfer(message, randomBytes(TAG_BYTES));
    const answered = new Wakeup();
    let isAnswered = false;
    let isFinal = false;
    const listeners = ['accepted', 'rejected', 'released', 'settled'].map((outcome) => {
      const listener = (context: EventContext) => {
        if (context.delivery !== delivery) return;
        isAnswered = true;
        isFinal ||= outcome === 'accepted' || outcome === 'rejected';
        answered.notify();
      };
      this.end.on(outcome, listener);
      return () => this.end.off(outcome, listener);
    });
    await answered.wait(ms, this.signal);
    for (const stopListening of listeners) stopListening();
    // rhea keeps a delivery, and all later ones of its session, until both sides have settled it.
    // .NET's service SDK throws unless its answer is accepted, also when it has abandoned the message.
    if (!this.signal.aborted) delivery.update(true, outcomeOf(isAnswered ? 'accepted' : 'released'));
    delivery.settled = delivery.remote_settled = true;
    return isFinal;
  }

  /** There may be room now. */
  wake(): void {
    for (const resume of this.#waiting.splice(0)) resume();
  }

  override close(error?: unknown): void {
    if (this.signal.aborted) return;
    super.close(error);
    // Half a message can be neither finished nor taken back, and would block its session for good.
    const { session } = this.end;
    if (this.#isSessionBlocked && session.outgoing.deliveries.get_tail()?.link === this.end) {
      this.end.credit = 0;
      session.close(error === undefined ? undefined : toAmqpFault(error));
    }
  }

  get #isSessionBlocked(): boolean {
    const { outgoing } = this.end.session;
    return outgoing.next_pending_delivery < outgoing.next_delivery_id;
  }

  #hasRoom(): boolean {
    this.signal.throwIfAborted();
    const hasCredit = this.end.credit > 0 && this.end.sendable() && this.end.session.outgoing.transfer_window() > 0;
    return hasCredit && !this.#isSessionBlocked && !this.pipe.isBackedUp;
  }

  #change(): Promise<void> {
    return new Promise((resume) => this.#waiting.push(resume));
  }

  #transfer(message: Message, tag?: Buffer): RheaDelivery {
    const delivery = this.end.send(message, tag);
    this.end.session.outgoing.process();
    return delivery;
  }

  /** Gives back the credit for which there is nothing at hand. */
  #answerDrain(): void {
    if (!this.#isDrainAsked || this.#sendings > 0 || this.end.credit <= 0 || this.signal.aborted) return;
    this.#isDrainAsked = false;
    this.end.delivery_count = (this.end.delivery_count + this.end.credit) >>> 0;
    this.end.credit = 0;
    this.end.session._write_flow(this.end);
  }
}
