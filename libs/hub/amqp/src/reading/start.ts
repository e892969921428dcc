// What a reader asks for when it attaches, and where that puts it.
import { TidegateError } from '#core/base';
import type { AttachOptions } from '../wire/sending-link.js';
import type { Bounds } from './partition-ends.js';

/** An offset or a time is that of the first event wanted. */
export type Start =
  | { readonly kind: 'earliest' | 'latest' }
  | { readonly kind: 'offset'; readonly offset: number }
  | { readonly kind: 'time'; readonly timeMs: number };

const SELECTOR = /^amqp\.annotation\.x-opt-(offset|sequence-number|enqueued-time) *(>=?) *'?(@latest|-?\d{1,15})'?$/;

/** An event's sequence number and its offset are both Kafka's offset. */
export function parseStart([selector]: AttachOptions['filters']): Start {
  if (selector === undefined) return { kind: 'earliest' };
  const [, field, operator, value] = (typeof selector === 'string' && SELECTOR.exec(selector.trim())) || [];
  if (!value) {
    throw new TidegateError(
      'filter.invalid',
      "The link's filter is not a start position.",
      "Write it as amqp.annotation.x-opt-offset > '41', or with x-opt-sequence-number or x-opt-enqueued-time.",
    );
  }
  if (value === '@latest') return { kind: 'latest' };
  const first = Number(value) + (operator === '>' ? 1 : 0);
  if (field === 'enqueued-time') return Number(value) <= 0 ? { kind: 'earliest' } : { kind: 'time', timeMs: first };
  return Number(value) < 0 ? { kind: 'earliest' } : { kind: 'offset', offset: first };
}

/** rhea gives a long that a number cannot hold as its eight bytes. */
export function parseEpoch({ 'com.microsoft:epoch': epoch }: AttachOptions['properties']): bigint | undefined {
  if (epoch === undefined || epoch === null) return undefined;
  if (Number.isSafeInteger(epoch)) return BigInt(epoch as number);
  if (Buffer.isBuffer(epoch) && epoch.length === 8) return epoch.readBigInt64BE();
  throw new TidegateError('epoch.invalid', 'The link property com.microsoft:epoch must be a long.');
}

export function outOfRange(offset: number, { start, end }: Bounds): TidegateError {
  return new TidegateError(
    'position.invalid',
    offset < start
      ? `Retention has removed the events from offset ${offset} to ${start - 1}.`
      : `Offset ${offset} lies beyond the end of the partition, which is ${end}.`,
    'Start from the earliest event, and remove a checkpoint that holds this position.',
  );
}

interface Found {
  /** It is that of the first event at or after the time. */
  readonly offset: number;
  readonly bounds: Bounds;
  /** Retention has removed nothing younger. */
  readonly keptSinceMs: number;
}

/** The times of removed events are gone with them, so a time is refused whenever some of them may have followed it. */
export function checkTime(timeMs: number, { offset, bounds: { start }, keptSinceMs }: Found): void {
  if (start === 0 || offset > start || timeMs >= keptSinceMs) return;
  throw new TidegateError(
    'position.invalid',
    `Retention may have removed events that arrived after ${new Date(timeMs).toISOString()}.`,
    `Start from the earliest event, or from a time after ${new Date(keptSinceMs).toISOString()}.`,
  );
}
