import { TidegateError, type ErrorKind } from '#core/base';
import type { Metrics, Sample } from './metrics.js';

const REASONS = ['invalid', 'too_large', 'forbidden', 'repeated', 'full', 'unavailable'] as const;
export type RefusalReason = (typeof REASONS)[number];

export interface Receipt {
  /** Says how many events the request has, once it is read. One that fails before that counts as one event. */
  holds(events: number): void;
  /** An earlier try has stored them. */
  isRepeat(): void;
}

/** The events of one way in. Each that is received ends up stored or refused. */
export class Tally {
  received = 0;
  stored = 0;
  readonly refused = Object.fromEntries(REASONS.map((reason) => [reason, 0])) as Record<RefusalReason, number>;

  get pending(): number {
    return REASONS.reduce((left, reason) => left - this.refused[reason], this.received - this.stored);
  }

  /** Counts a request whose events share one fate. */
  async take<Answer>(store: (receipt: Receipt) => Promise<Answer>): Promise<Answer> {
    let events: number | undefined;
    let isRepeat = false;
    const holds = (count: number) => (this.received += events = count);
    try {
      const answer = await store({ holds, isRepeat: () => (isRepeat = true) });
      if (isRepeat) this.refused.repeated += events ?? 0;
      else this.stored += events ?? 0;
      return answer;
    } catch (error) {
      if (events === undefined) this.received++;
      this.refused[reasonOf(error)] += events ?? 1;
      throw error;
    }
  }
}

const REASON_OF_KIND: Partial<Record<ErrorKind, RefusalReason>> = {
  too_large: 'too_large',
  unauthorized: 'forbidden',
  forbidden: 'forbidden',
  full: 'full',
  unavailable: 'unavailable',
  timeout: 'unavailable',
};

const reasonOf = (error: unknown): RefusalReason =>
  error instanceof TidegateError ? (REASON_OF_KIND[error.kind] ?? 'invalid') : 'unavailable';

type Protocol = 'mqtt' | 'http' | 'amqp';

/** Counts the events that senders bring to this service. */
export class Intake {
  readonly #tallies = new Map<Protocol, Tally>();

  constructor(metrics: Metrics) {
    const each = (count: 'received' | 'stored' | 'pending') => () =>
      [...this.#tallies].map(([protocol, tally]): Sample => [{ protocol }, tally[count]]);
    metrics.counter('tidegate_events_received_total', 'Events that senders brought.', ['protocol'], each('received'));
    metrics.counter('tidegate_events_stored_total', 'Received events that are stored.', ['protocol'], each('stored'));
    metrics.gauge('tidegate_events_pending', 'Received events that wait for Kafka.', ['protocol'], each('pending'));
    metrics.counter(
      'tidegate_events_refused_total',
      'Received events that were not acknowledged as newly stored.',
      ['protocol', 'reason'],
      () =>
        [...this.#tallies].flatMap(([protocol, { refused }]) =>
          REASONS.map((reason): Sample => [{ protocol, reason }, refused[reason]]),
        ),
    );
  }

  /** Ask at the start, so that Prometheus sees zeros before the first event. */
  over(protocol: Protocol): Tally {
    if (!this.#tallies.has(protocol)) this.#tallies.set(protocol, new Tally());
    return this.#tallies.get(protocol)!;
  }
}
