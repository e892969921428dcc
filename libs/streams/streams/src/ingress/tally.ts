import { Injectable } from '@nestjs/common';
import { sum, TidegateError, type ErrorKind } from '#core/base';
import { Metrics, type Sample } from '#platform/service';

export type Protocol = 'mqtt' | 'http' | 'amqp';

const REFUSALS = ['invalid', 'too_large', 'forbidden', 'repeated', 'full', 'unavailable'] as const;
export type Outcome = 'stored' | (typeof REFUSALS)[number];

const OUTCOME_OF_KIND: Partial<Record<ErrorKind, Outcome>> = {
  too_large: 'too_large',
  unauthorized: 'forbidden',
  forbidden: 'forbidden',
  full: 'full',
  unavailable: 'unavailable',
  timeout: 'unavailable',
};

export const outcomeOf = (error: unknown): Outcome =>
  error instanceof TidegateError ? (OUTCOME_OF_KIND[error.kind] ?? 'invalid') : 'unavailable';

/** The events of one protocol. Each that is received waits for Kafka, or has an outcome. */
export class Tally {
  pending = 0;
  pendingBytes = 0;
  readonly ended = Object.fromEntries(['stored', ...REFUSALS].map((outcome) => [outcome, 0])) as Record<
    Outcome,
    number
  >;
}

/** Tells Prometheus of a service's tallies. */
@Injectable()
export class Tallies {
  readonly #tallies = new Map<Protocol, Tally>();

  constructor(metrics: Metrics) {
    const each = (count: (tally: Tally) => number) => () =>
      [...this.#tallies].map(([protocol, tally]): Sample => [{ protocol }, count(tally)]);
    const received = each(({ pending, ended }) => pending + sum(Object.values(ended)));
    const stored = each(({ ended }) => ended.stored);
    const pending = each((tally) => tally.pending);
    const refused = () =>
      [...this.#tallies].flatMap(([protocol, { ended }]) =>
        REFUSALS.map((reason): Sample => [{ protocol, reason }, ended[reason]]),
      );
    metrics.counter('tidegate_events_received_total', 'Events that senders brought.', ['protocol'], received);
    metrics.counter('tidegate_events_stored_total', 'Received events that are stored.', ['protocol'], stored);
    metrics.gauge('tidegate_events_pending', 'Received events that wait for Kafka.', ['protocol'], pending);
    metrics.counter(
      'tidegate_events_refused_total',
      'Received events that were not acknowledged as newly stored.',
      ['protocol', 'reason'],
      refused,
    );
  }

  add(protocol: Protocol): Tally {
    const tally = new Tally();
    this.#tallies.set(protocol, tally);
    return tally;
  }
}
