import { Session, type KafkaOptions } from './kafkajs-internals.js';
import { kafkaError } from './refusals.js';

export const DEADLINE_MS = 10_000;

/**
 * Runs calls under a deadline. After any failure it starts afresh with new connections and metadata,
 * since kafkajs keeps half-read replies and stale leaders across its own reconnects.
 */
export class KafkaLink {
  #current: { session: Session; calls: Set<(error: unknown) => void>; timeouts: number } | undefined;
  #closed = false;

  constructor(
    private readonly options: KafkaOptions,
    /** Counts the calls of this link and its siblings that got no answer. */
    private readonly timeouts: { count: number },
  ) {}

  async use<Result>(action: (session: Session) => Promise<Result>, deadlineMs = DEADLINE_MS): Promise<Result> {
    if (this.#closed) throw kafkaError('the connection was closed');
    const { count } = this.timeouts;
    // What has silenced a sibling has most likely silenced this one too, and finding that out would take a deadline.
    if (this.#current?.calls.size === 0 && this.#current.timeouts < count) this.#reset('a sibling got no answer');
    const current = (this.#current ??= { session: new Session(this.options), calls: new Set(), timeouts: count });
    const fail = (error: unknown) => this.#current === current && this.#reset(error);
    const timer = setTimeout(() => {
      this.timeouts.count++;
      fail(`no answer within ${deadlineMs / 1000} s`);
    }, deadlineMs);
    let abandon!: (error: unknown) => void;
    try {
      return await new Promise<Result>((resolve, reject) => {
        current.calls.add((abandon = reject));
        action(current.session).then(resolve, fail);
      });
    } finally {
      clearTimeout(timer);
      current.calls.delete(abandon);
    }
  }

  /** Makes the next call look up the leaders again. */
  refresh(): void {
    this.#reset('a partition has moved');
  }

  close(): void {
    this.#closed = true;
    this.#reset('the connection was closed');
  }

  #reset(cause: unknown): void {
    const ended = this.#current;
    this.#current = undefined;
    ended?.session.end();
    for (const abandon of ended?.calls ?? []) abandon(kafkaError(cause));
  }
}
