import rhea, { type Message } from 'rhea';
import { TidegateError } from '#core/base';
import { toAmqpFault } from './wire/faults.js';
import { ReceivingLink } from './wire/receiving-link.js';
import { decodeMessage, echoOf } from './wire/messages.js';
import type { SendingLink } from './wire/sending-link.js';

const MAX_REQUEST_BYTES = 16 * 1024;

/** `$cbs` or `$management` on one connection: requests come in on one link, and their answers leave on another. */
export class RequestNode {
  readonly #senders = new Set<SendingLink>();

  constructor(
    /** Resolves to the body of the answer. */
    private readonly answer: (request: Message) => Promise<unknown>,
    private readonly onRefusal: (error: unknown) => void,
  ) {}

  serve(link: ReceivingLink | SendingLink): void {
    if (link instanceof ReceivingLink) {
      link.open({ maxBytes: MAX_REQUEST_BYTES, take: async (bytes) => this.#reply(link, decodeMessage(bytes)) });
    } else {
      link.open('settled');
      this.#senders.add(link);
      link.signal.addEventListener('abort', () => this.#senders.delete(link));
    }
  }

  async #reply(receiver: ReceivingLink, request: Message): Promise<void> {
    const sender = this.#senderFor(receiver, request.reply_to);
    const reply = await this.answer(request).then(
      (body) => ({ body, application_properties: statusOf(200, 'OK') }),
      (error) => {
        this.onRefusal(error);
        const { status, description, condition } = toAmqpFault(error);
        const why = { ...statusOf(status, description), 'error-condition': rhea.types.wrap_symbol(condition) };
        return { body: null, application_properties: why };
      },
    );
    const correlation_id = echoOf(request.message_id) as Message['correlation_id'];
    await sender.send([reply], (reply) => ({ ...reply, correlation_id })).catch(() => Promise.reject(noWayBack()));
  }

  /** Clients name the link, or its target, or something else, or nothing. */
  #senderFor(receiver: ReceivingLink, replyTo: string | undefined): SendingLink {
    const senders = [...this.#senders];
    const sender =
      senders.find(({ name, peerAddress }) => replyTo === name || replyTo === peerAddress) ??
      senders.find((candidate) => candidate.sharesSessionWith(receiver)) ??
      senders[0];
    if (!sender) throw noWayBack();
    return sender;
  }
}

const statusOf = (code: number, description: string) => ({
  'status-code': rhea.types.wrap_int(code),
  'status-description': description,
});

const noWayBack = () =>
  new TidegateError(
    'request.invalid',
    'The answer cannot be sent.',
    'Attach a receiver to the same address, and give the request a message id.',
  );
