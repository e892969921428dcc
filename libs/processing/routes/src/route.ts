import type { NewRoute } from '#core/api';
import { stateValueOf } from '#streams/leases';

/** What a route's group stores as its `spec`. */
export type RouteSpec = Pick<NewRoute, 'condition' | 'target'>;

export interface Counts {
  readonly matched: number;
  readonly unmatched: number;
}

/** A task's only state, in the format of a processor's. */
export const COUNTS_KEY = 'counts';
export const storedCounts = (counts: Counts): Buffer => Buffer.from(`\x01${JSON.stringify(counts)}`);
export const countsOf = (stored: Buffer | undefined): Counts =>
  stored ? (stateValueOf(stored) as Counts) : { matched: 0, unmatched: 0 };
