import { once } from 'node:events';
import net from 'node:net';
import { itemAt } from '#core/base';

type State = 'sound' | 'cut' | 'stalled' | 'losing-replies';

interface Pair {
  readonly client: net.Socket;
  readonly server: net.Socket;
  /** Neither end hears anything again, not even that the other has gone. */
  isSilent: boolean;
  isReplyDoomed: boolean;
}

export interface LinkOptions {
  /** The ports that take connections now. They are used in turn, as by a load balancer. */
  upstreams(): readonly number[];
  /** Whether these bytes from a client ask for something to be stored. */
  readonly isCommit: (request: Buffer) => boolean;
}

const HOST = '127.0.0.1';

/** A TCP proxy on loopback that fails on demand. */
export class Link {
  static async open(options: LinkOptions): Promise<Link> {
    const link = new Link(options);
    await once(link.#listener.listen(0, HOST), 'listening');
    return link;
  }

  repliesLost = 0;
  readonly #listener = net.createServer({ allowHalfOpen: true, noDelay: true }, (client) => this.#accept(client));
  readonly #pairs = new Set<Pair>();
  #state: State = 'sound';
  #turn = 0;
  #isCommit: LinkOptions['isCommit'] = () => false;
  #onReplyLost = () => {};

  private constructor(private readonly options: LinkOptions) {}

  get port(): number {
    return (this.#listener.address() as net.AddressInfo).port;
  }

  /** Ends every connection, and each new one. */
  cut(): void {
    this.#state = 'cut';
    for (const pair of this.#pairs) this.#drop(pair);
  }

  /** Holds all bytes back until it heals. */
  stall(): void {
    this.#state = 'stalled';
    for (const { client, server } of this.#pairs) for (const socket of [client, server]) socket.pause();
  }

  /** Forgets today's connections for good, as a firewall does that has lost its table. New ones work. */
  halfOpen(): void {
    for (const pair of this.#pairs) pair.isSilent = true;
  }

  /** Lets each commit through, and ends its connection in place of the reply. Resolves at the first. */
  loseReplies(isCommit = this.options.isCommit): Promise<void> {
    this.#state = 'losing-replies';
    this.#isCommit = isCommit;
    return new Promise((resolve) => (this.#onReplyLost = resolve));
  }

  heal(): void {
    this.#state = 'sound';
    for (const { client, server } of this.#pairs) for (const socket of [client, server]) socket.resume();
  }

  close(): void {
    this.cut();
    this.#listener.close();
  }

  #accept(client: net.Socket): void {
    const ports = this.options.upstreams();
    if (this.#state === 'cut' || ports.length === 0) return void client.destroy();
    const port = itemAt(ports, this.#turn++ % ports.length);
    const server = net.connect({ host: HOST, port, allowHalfOpen: true, noDelay: true });
    const pair: Pair = { client, server, isSilent: false, isReplyDoomed: false };
    this.#pairs.add(pair);
    client.on('data', (bytes) => this.#onRequest(pair, bytes));
    server.on('data', (bytes) => this.#onReply(pair, bytes));
    for (const socket of [client, server]) {
      socket.on('end', () => this.#onEnd(pair)).on('error', () => this.#onEnd(pair));
      if (this.#state === 'stalled') socket.pause();
    }
  }

  #onRequest(pair: Pair, bytes: Buffer): void {
    if (pair.isSilent) return;
    pair.isReplyDoomed ||= this.#state === 'losing-replies' && this.#isCommit(bytes);
    pair.server.write(bytes);
  }

  #onReply(pair: Pair, bytes: Buffer): void {
    if (pair.isSilent) return;
    if (!pair.isReplyDoomed) return void pair.client.write(bytes);
    this.#drop(pair);
    this.repliesLost++;
    this.#onReplyLost();
  }

  #onEnd(pair: Pair): void {
    if (pair.isSilent) return;
    this.#pairs.delete(pair);
    for (const socket of [pair.client, pair.server]) socket.destroySoon();
  }

  #drop(pair: Pair): void {
    this.#pairs.delete(pair);
    for (const socket of [pair.client, pair.server]) socket.destroy();
  }
}

/** TLS hides what is asked, so every fifth request is taken for a commit. */
export function everyFifth(): LinkOptions['isCommit'] {
  let requests = 0;
  return () => ++requests % 5 === 0;
}
