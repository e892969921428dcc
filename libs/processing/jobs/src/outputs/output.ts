import type { JobOutput, OutputKind, OutputOf } from '#core/api';
import type { EventList, Header } from '#core/events';
import type { Results } from '#languages/stream-sql';
import type { Effect } from '#streams/leases';
import type { WebhookGuard } from '#streams/outbox';
import type { Streams } from '#streams/streams';

/** What an output is checked against when its job is saved. */
export interface Surroundings {
  readonly streams: Streams;
  readonly guard: WebhookGuard;
  /** These are the hub's, unless the job is judged without what it refers to. */
  readonly channels?: readonly string[];
  /** The names of the streams and definitions that the job reads. */
  readonly read: readonly string[];
}

export interface RowContext {
  /** The name after `INTO`. */
  readonly alias: string;
  readonly maxMessageBytes: number;
  readonly to: Destination;
}

export interface RowEffect extends Effect {
  readonly body: Buffer | string;
}

/** This takes the rows of one checkpoint. */
export interface Destination {
  addEffect(effect: RowEffect, results: Results, row: number): void;
  /** Whoever adds an event to the list gets its headers here, and counts its body. */
  eventsTo(stream: string): EventList;
  headersOf(results: Results, row: number, contentType: string, inherited?: Header[]): Buffer;
  count(bodyLength: number): void;
}

export interface Output<Kind extends OutputKind = OutputKind> {
  /** The kind of effect that each row becomes. */
  readonly effect: string;
  /** The columns that each row must have. */
  readonly columns?: readonly string[];
  /** Refuses an output that could not work, and gives the form in which it is stored. */
  bind(output: OutputOf<Kind>, surroundings: Surroundings): Promise<JobOutput>;
  /** Gives what writes one of these rows. That throws `DataError` for a row that the output cannot take. */
  writerOf(results: Results, output: OutputOf<Kind>, context: RowContext): (row: number) => void;
  /** For rows that wait in the outbox as items. A change of the job, or a replay, sends them to this target. */
  targetOf?(output: OutputOf<Kind>): unknown;
}
