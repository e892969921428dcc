import { TidegateError } from '#core/base';

interface Connection {
  readonly signal: AbortSignal;
  close(why: TidegateError): void;
}

/** Bounds a gateway's connections. Those without a token are counted apart, so that they cannot keep the others out. */
export class Capacity {
  readonly #anonymous = new Set<Connection>();
  readonly #admitted = new Set<Connection>();

  constructor(private readonly most: number) {}

  /** A client signs in at once, so the anonymous one that has waited longest gives way. */
  enter(connection: Connection): void {
    connection.signal.addEventListener('abort', () => {
      this.#anonymous.delete(connection);
      this.#admitted.delete(connection);
    });
    const [oldest] = this.#anonymous;
    if (this.#anonymous.size >= this.most) oldest?.close(this.#full('without a token'));
    this.#anonymous.add(connection);
  }

  /** Admits one that has shown a valid token. Throws if there is no room for it. */
  admit(connection: Connection): void {
    if (!this.#anonymous.has(connection)) return;
    if (this.#admitted.size >= this.most) throw this.#full('that are signed in');
    this.#anonymous.delete(connection);
    this.#admitted.add(connection);
  }

  #full(which: string): TidegateError {
    return new TidegateError(
      'connection.full',
      `This gateway has ${this.most} connections ${which}.`,
      'Close some, add a replica, or raise TIDEGATE_MAX_AMQP_CONNECTIONS.',
    );
  }
}
