import { z } from 'zod';
import { ResourceName } from '#core/base';
import { HUB_EVENTS, OpenStream, TELEMETRY } from '#core/events';
import { stateValueOf, type Group } from '#streams/leases';
import { StartPointInput } from '#streams/streams';

export const groupNameOf = (route: string): string => `route-${route}`;

export const NewRoute = z.strictObject({
  name: ResourceName.max(64 - groupNameOf('').length),
  source: z.enum([TELEMETRY, HUB_EVENTS]).default(TELEMETRY),
  condition: z.string().default('true'),
  target: OpenStream.describe('A stream or a definition.'),
  start: StartPointInput.default('latest').describe('Only a new route heeds it.'),
});
export type NewRoute = z.output<typeof NewRoute>;

export const RouteChange = NewRoute.partial({ name: true });
export type RouteChange = z.output<typeof RouteChange>;

/** What a route's group stores as its `spec`. */
export type RouteSpec = Pick<NewRoute, 'condition' | 'target'>;

/** Routes share their workers with processors, whose specs have no target. */
export const isRoute = ({ spec }: Group): boolean => 'target' in (spec as object);

export interface Counts {
  readonly matched: number;
  readonly unmatched: number;
}

export interface RouteView extends Omit<NewRoute, 'start'>, Counts {
  /** Messages not yet looked at. Null while Kafka cannot be asked. */
  readonly lag: number | null;
  /** Why it is waiting. */
  readonly problem: string | null;
  readonly consumerGroup: string;
}

/** A task's only state, in the format of a processor's. */
export const COUNTS_KEY = 'counts';
export const storedCounts = (counts: Counts): Buffer => Buffer.from(`\x01${JSON.stringify(counts)}`);
export const countsOf = (stored: Buffer | undefined): Counts =>
  stored ? (stateValueOf(stored) as Counts) : { matched: 0, unmatched: 0 };
