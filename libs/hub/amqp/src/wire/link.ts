import { toAmqpFault } from './faults.js';
import type { RheaLink } from './rhea-internals.js';

export const SETTLE_MODE = { unsettled: 0, settled: 1 } as const;

const addressOf = (terminus: { address?: unknown } | null): string =>
  typeof terminus?.address === 'string' ? terminus.address : '';

/** A link that the peer has asked for. It gets no answer until the hub confirms or ends it. */
export abstract class Link<End extends RheaLink = RheaLink> {
  /** The hub's end, and the peer's. */
  readonly address: string;
  readonly peerAddress: string;
  readonly #ended = new AbortController();
  #isAnswered = false;

  constructor(protected readonly end: End) {
    const source = addressOf(end.source);
    const target = addressOf(end.target);
    this.address = end.is_sender() ? source : target;
    this.peerAddress = end.is_sender() ? target : source;
    // rhea would say yes on the next tick, before Postgres has been asked.
    end.state.open_requests = 0;
  }

  /** Aborts when the link is gone, whoever ended it. */
  get signal(): AbortSignal {
    return this.#ended.signal;
  }

  sharesSessionWith(other: Link): boolean {
    return this.end.session === other.end.session;
  }

  /** Detaches, with the error if there is one. A link that was never confirmed is thereby refused. */
  close(error?: unknown): void {
    if (this.signal.aborted) return;
    this.abandon();
    this.#answer();
    this.end.close(error === undefined ? undefined : toAmqpFault(error));
  }

  /** Its session or connection is gone, so there is nobody to tell. */
  abandon(): void {
    this.#ended.abort();
  }

  protected confirm(): void {
    this.signal.throwIfAborted();
    const [source, target] = this.end.is_sender() ? [this.address, this.peerAddress] : [this.peerAddress, this.address];
    this.end.set_source({ address: source });
    this.end.set_target({ address: target });
    this.#answer();
  }

  #answer(): void {
    if (this.#isAnswered) return;
    this.#isAnswered = true;
    this.end.state.open_requests = 1;
    this.end.connection._process();
  }
}
