import type { JobOutput, OutputKind, OutputOf } from '#core/api';
import type { Emitted } from '#core/events';
import type { SqlRecord } from '#languages/stream-sql';
import type { Effect } from '#streams/leases';
import type { WebhookGuard } from '#streams/outbox';
import type { Streams } from '#streams/streams';

/** What an output is checked against when its job is saved. */
export interface Surroundings {
  readonly streams: Streams;
  readonly guard: WebhookGuard;
  /** The names of the streams and definitions that the job reads. */
  readonly read: readonly string[];
}

export interface RowContext {
  /** The name after `INTO`. */
  readonly alias: string;
  readonly maxMessageBytes: number;
}

export interface RowEffect extends Effect {
  readonly body: Buffer | string;
}

export interface RowEvent extends RowEffect, Pick<Emitted, 'contentType' | 'inherited'> {
  readonly kind: 'event';
  readonly stream: string;
  readonly key: Buffer | null;
  readonly body: Buffer;
}

export interface Output<Kind extends OutputKind = OutputKind> {
  /** The kind of effect that each row becomes. */
  readonly effect: string;
  /** The columns that each row must have. */
  readonly columns?: readonly string[];
  /** Refuses an output that could not work, and gives the form in which it is stored. */
  bind(output: OutputOf<Kind>, surroundings: Surroundings): Promise<JobOutput>;
  /** Throws `DataError` for a row that the output cannot take. */
  effectOf(record: SqlRecord, output: OutputOf<Kind>, context: RowContext): RowEffect;
  /** For rows that wait in the outbox as items. A change of the job, or a replay, sends them to this target. */
  targetOf?(output: OutputOf<Kind>): unknown;
}
