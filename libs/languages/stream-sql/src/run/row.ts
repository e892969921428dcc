import { must } from '#core/base';
import type { Form } from '../columns/form.js';
import type { UserFunctions } from '../javascript/user-functions.js';
import type { Locale } from '../values/convert.js';
import type { Value } from '../values/value.js';

/** This is the event that a row comes from. For a row made from several, it is the latest. */
export interface Cause {
  /** This is a stream, or a file. */
  readonly stream: string;
  readonly partition: number;
  /** In a file, this is the line. */
  readonly offset: number;
  /** This is its place in a message that holds several events. */
  readonly element?: number;
  /** A file's events may have none. */
  readonly arrivalMs?: number;
  /** This is whose clock stamped it, such as a device's id. */
  readonly sender?: string;
  /** A job or a processor wrote it. */
  readonly isRelayed?: boolean;
  /** It is history or backfill, which sends no commands. */
  readonly isMuted?: boolean;
  /** Its time is too far ahead to wait for. */
  readonly isEarly?: boolean;
  /** The row sums up a window, so no one event is to blame if it fails. */
  readonly isSummary?: boolean;
}

export interface Row {
  /** What each slot holds is fixed by the plan. Between steps, the first is the record. */
  readonly values: readonly Value[];
  /** It counts microseconds since 1970. */
  readonly time: number;
  readonly cause: Cause;
}

/** This is what expressions need beside their row. */
export interface Surroundings {
  /** Only a query that has JavaScript or REGEXMATCH has them. */
  readonly functions?: UserFunctions;
  /** Keeps the chance of one job apart from another's. */
  readonly salt: string;
}

export const sandboxOf = ({ functions }: Surroundings): UserFunctions =>
  must(functions, 'a plan that needs a sandbox is run with one');

export interface Evaluate {
  (row: Row, around: Surroundings): Value;
  readonly form?: Form;
}

/** Gives the locale with a row's arrival, which only a job with a zone needs. Rows that came together share one. */
export function localesOf(locale: Locale): (row: Row) => Locale {
  if (!locale.zone) return () => locale;
  let last = locale;
  return ({ cause: { arrivalMs } }) => (arrivalMs === last.arrivalMs ? last : (last = { ...locale, arrivalMs }));
}

export function evaluateAll(all: readonly Evaluate[], row: Row, around: Surroundings): Value[] {
  const values = new Array<Value>(all.length);
  for (let index = 0; index < all.length; index++) values[index] = all[index]!(row, around);
  return values;
}

/** Gives a copy with these values from `slot` on. */
export function withValues(values: readonly Value[], slot: number, ...added: Value[]): Value[] {
  const copy = new Array<Value>(Math.max(values.length, slot + added.length));
  for (let at = 0; at < copy.length; at++)
    copy[at] = (at >= slot && at < slot + added.length ? added[at - slot] : values[at]) ?? null;
  return copy;
}

/** This is spelt out, since spreading and adding a member takes several times as long. */
export function summaryOf({ stream, partition, offset, element, arrivalMs, sender, isRelayed, isMuted }: Cause): Cause {
  return { stream, partition, offset, element, arrivalMs, sender, isRelayed, isMuted, isSummary: true };
}

/** Gives the cause of another event that came with it. */
export function causeOf(other: Cause, offset: number, sender: string | undefined): Cause {
  const { stream, partition, element, arrivalMs, isRelayed, isMuted, isSummary } = other;
  return { stream, partition, offset, element, arrivalMs, sender, isRelayed, isMuted, isSummary };
}

/** Rows that have waited have copies of their cause. Each summary is its own, since one event may end many groups. */
export const isSameCause = (a: Cause, b: Cause): boolean =>
  a === b ||
  (!a.isSummary &&
    !b.isSummary &&
    a.offset === b.offset &&
    a.element === b.element &&
    a.partition === b.partition &&
    a.stream === b.stream);

/** A live event outranks history, since it is what may switch a machine. */
export const laterCause = (a: Cause, b: Cause): Cause =>
  (!a.isMuted === !b.isMuted ? (b.arrivalMs ?? 0) >= (a.arrivalMs ?? 0) : a.isMuted) ? b : a;
