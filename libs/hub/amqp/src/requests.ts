import rhea, { type Message } from 'rhea';
import { TidegateError } from '#core/base';
import { toAmqpFault } from './wire/faults.js';
import { Inlet } from './wire/receiving-link.js';
import { decodeMessage, echoOf } from './wire/messages.js';
import type { Outlet } from './wire/sending-link.js';

const MAX_REQUEST_BYTES = 16 * 1024;

/** `$cbs` or `$management` on one connection: requests come in on one link, and their answers leave on another. */
export class RequestNode {
  readonly #outlets = new Set<Outlet>();

  constructor(
    /** Resolves to the body of the answer. */
    private readonly answer: (request: Message) => Promise<unknown>,
    private readonly onRefusal: (error: unknown) => void,
  ) {}

  serve(link: Inlet | Outlet): void {
    if (link instanceof Inlet) {
      link.open({ maxBytes: MAX_REQUEST_BYTES, take: async (bytes) => this.#reply(link, decodeMessage(bytes)) });
    } else {
      link.open('settled');
      this.#outlets.add(link);
      link.signal.addEventListener('abort', () => this.#outlets.delete(link));
    }
  }

  async #reply(inlet: Inlet, request: Message): Promise<void> {
    const outlet = this.#outletFor(inlet, request.reply_to);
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
    await outlet.send([reply], (reply) => ({ ...reply, correlation_id })).catch(() => Promise.reject(noWayBack()));
  }

  /** Clients name the link, or its target, or something else, or nothing. */
  #outletFor(inlet: Inlet, replyTo: string | undefined): Outlet {
    const outlets = [...this.#outlets];
    const outlet =
      outlets.find(({ name, peerAddress }) => replyTo === name || replyTo === peerAddress) ??
      outlets.find((candidate) => candidate.sharesSessionWith(inlet)) ??
      outlets[0];
    if (!outlet) throw noWayBack();
    return outlet;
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
