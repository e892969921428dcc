import type { Row, Surroundings } from '../run/row.js';
import type { Key } from '../values/compare.js';
import type { Value } from '../values/value.js';
import type { Tallying } from './tallying.js';

interface Basics<Partial> {
  /** Gives what one row adds, or null for nothing. It must be data that a checkpoint can hold. */
  partialOf(row: Row, around: Surroundings): Partial | null;
}

/** Any number of rows fold into one small partial. */
export interface Folding<Partial = unknown> extends Basics<Partial> {
  readonly kind: 'fold';
  /** It must neither throw nor change its arguments. */
  merge(earlier: Partial, later: Partial): Partial;
  /** Makes `earlier` what `merge` would give. A new partial for each row would keep the garbage collector busy. */
  absorb?(earlier: Partial, later: Partial): void;
  readonly tallying?: Tallying | undefined;
  finish(partial: Partial | null): Value;
}

/** This is COUNT(DISTINCT), where rows with equal values fold. */
export interface Counting extends Basics<Key> {
  readonly kind: 'distinct';
}

export interface Listed {
  readonly value: Value;
  readonly time: number;
}

/** Needs every row's value. */
export interface Listing extends Basics<Listed> {
  readonly kind: 'list';
  /** The values come in the order of their times. `row` stands for the group. */
  finish(all: readonly Listed[], row: Row, around: Surroundings): Value;
}

export type Aggregate = Folding | Counting | Listing;

export const mergeAny = (aggregate: Folding, earlier: unknown, later: unknown): unknown =>
  earlier === null ? later : later === null ? earlier : aggregate.merge(earlier, later);

/** Works as `mergeAny` does, for an `earlier` that nothing else holds. */
export function absorbAny(aggregate: Folding, earlier: unknown, later: unknown): unknown {
  if (!aggregate.absorb || earlier === null || later === null) return mergeAny(aggregate, earlier, later);
  aggregate.absorb(earlier, later);
  return earlier;
}

export function resultOf(aggregate: Aggregate, partials: readonly unknown[], row: Row, around: Surroundings): Value {
  if (aggregate.kind === 'fold') return aggregate.finish(partials.reduce((a, b) => mergeAny(aggregate, a, b), null));
  const present = partials.filter((partial) => partial !== null);
  if (aggregate.kind === 'distinct') return new Set(present).size;
  return aggregate.finish(
    (present as Listed[]).sort((a, b) => a.time - b.time),
    row,
    around,
  );
}
