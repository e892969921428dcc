import type { Aggregate } from '../aggregates/aggregate.js';
import type { Evaluate } from '../rows/evaluate.js';
import type { Grid } from '../time/grid.js';

/** Lengths are in microseconds. A snapshot is a tumbling window of one. */
export type Window =
  | { readonly kind: 'tumbling'; readonly ends: Grid }
  | { readonly kind: 'hopping'; readonly size: number; readonly ends: Grid; readonly panes: Grid }
  | { readonly kind: 'sliding'; readonly size: number }
  | {
      readonly kind: 'session';
      readonly timeout: number;
      readonly longest: number;
      readonly checks: Grid;
      readonly over: readonly Evaluate[];
    };

/** Rows between two of these times are always in the same windows. */
export const panesOf = (window: Window): Grid | undefined =>
  window.kind === 'tumbling' ? window.ends : window.kind === 'hopping' ? window.panes : undefined;

export interface WindowSpec {
  readonly kind: 'window';
  readonly window: Window;
  readonly windowId: string | null;
  readonly keys: readonly Evaluate[];
  readonly aggregates: readonly Aggregate[];
}

/** These are the slots of a group's row. In the first two, each value has its place as its name. */
export const GROUP_SLOTS = { keys: 0, results: 1, windowId: 2 };

/** A part and a group both have their cause here, and their aggregates after it. */
export const CAUSE = 4;
export const AGGREGATES = 8;
