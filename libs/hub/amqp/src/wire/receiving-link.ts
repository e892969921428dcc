import type { Delivery } from 'rhea';
import { must, TidegateError } from '#core/base';
import { toAmqpFault } from './faults.js';
import { Link, SETTLE_MODE } from './link.js';
import type { Frame, RheaReceiver } from './rhea-internals.js';

/** Messages in work at once. Credit returns as each is settled, which holds a sender to the pace of the store. */
const CREDIT = 32;
const NO_BYTES = Buffer.alloc(0);

export interface MessageHandler {
  readonly maxBytes: number;
  /** It is called in the order of arrival. The message is accepted when this resolves, and rejected with what it throws. */
  take(bytes: Buffer, format: number): Promise<unknown>;
}

export interface WorkListener {
  /** A message is in work until this resolves, even if its link goes first. */
  onWork(done: Promise<void>): void;
  /** The peer was refused something, and has been told why. */
  onFault(error: unknown): void;
}

export class ReceivingLink extends Link<RheaReceiver> {
  #handler: MessageHandler | undefined;
  #arriving: { parts: Buffer[]; bytes: number } | undefined;
  #arrived: Buffer | TidegateError = NO_BYTES;

  constructor(
    receiver: RheaReceiver,
    private readonly listener: WorkListener,
  ) {
    super(receiver);
    receiver.on('message', ({ delivery }: { delivery: Delivery }) =>
      listener.onWork(this.#settle(delivery, this.#arrived)),
    );
  }

  open(handler: MessageHandler): void {
    this.#handler = handler;
    this.end.local.attach.max_message_size = handler.maxBytes;
    // .NET's library takes the mode of this answer for its own, and gives all unsettled requests the same tag.
    if (this.end.snd_settle_mode === SETTLE_MODE.settled) this.end.local.attach.snd_settle_mode = SETTLE_MODE.settled;
    this.confirm();
    this.end.add_credit(CREDIT);
  }

  /** Takes the payload out of a frame, since rhea would gather a message of any size. */
  gather(frame: Frame<'transfer'>): void {
    const { payload = NO_BYTES, performative } = frame;
    frame.payload = this.#arriving ? undefined : NO_BYTES;
    const maxBytes = this.#handler?.maxBytes ?? 0;
    const arriving = (this.#arriving ??= { parts: [], bytes: 0 });
    arriving.bytes += payload.length;
    // A copy, or a part of one byte could keep alive all that was read with it.
    if (payload.length > 0 && arriving.bytes <= maxBytes) arriving.parts.push(Buffer.from(payload));
    if (performative.aborted) performative.more = false;
    if (performative.more) return;

    this.#arriving = undefined;
    if (performative.aborted) this.#arrived = new TidegateError('message.invalid', 'The sender aborted the message.');
    else this.#arrived = arriving.bytes > maxBytes ? tooLarge(arriving.bytes, maxBytes) : Buffer.concat(arriving.parts);
  }

  async #settle(delivery: Delivery, arrived: Buffer | TidegateError): Promise<void> {
    let fault;
    try {
      if (this.signal.aborted) throw new TidegateError('link.conflict', 'The link has ended.');
      if (arrived instanceof TidegateError) throw arrived;
      await must(this.#handler, 'a link has no credit until it is open').take(arrived, delivery.format ?? 0);
    } catch (error) {
      if (!this.signal.aborted) this.listener.onFault(error);
      fault = toAmqpFault(error);
    }
    if (!this.end.session.is_open()) return;
    if (fault) delivery.reject(fault);
    else delivery.accept();
    if (!this.signal.aborted) this.end.add_credit(1);
    // Left to itself, rhea reports two neighbouring deliveries under the outcome of the first.
    this.end.connection._process();
  }
}

const tooLarge = (bytes: number, maxBytes: number) =>
  new TidegateError('message.too_large', `The message has ${bytes} bytes, and the limit is ${maxBytes}.`);
