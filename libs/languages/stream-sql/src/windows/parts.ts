import { absorbAny, type Aggregate } from '../aggregates/aggregate.js';
import { laterCause } from '../run/row.js';
import type { Entry, Store } from '../state/store.js';
import { keyOf, keyOfAll, type Key } from '../values/compare.js';
import type { Locale } from '../values/convert.js';
import type { Part } from './part.js';

/** These are one window's parts, and which of them can fold into each other. */
export class Parts {
  readonly folds: 'all' | 'equal values' | 'none';

  constructor(
    readonly store: Store<Part>,
    private readonly aggregates: readonly Aggregate[],
    private readonly locale: Locale,
  ) {
    const has = (kind: Aggregate['kind']) => aggregates.some((aggregate) => aggregate.kind === kind);
    this.folds = has('list') ? 'none' : has('distinct') ? 'equal values' : 'all';
  }

  groupKey({ keys }: Part): Key {
    return keyOfAll(keys, this.locale);
  }

  foldKey(part: Part): Key | undefined {
    if (this.folds === 'none') return undefined;
    if (this.folds === 'all') return this.groupKey(part);
    const counted = part.partials.filter((_, index) => this.aggregates[index]?.kind === 'distinct');
    return keyOf([this.groupKey(part), ...(counted as Key[])], {});
  }

  fold(into: Entry<Part>, { last, partials, cause }: Part): void {
    const { item } = into;
    for (let index = 0; index < partials.length; index++) {
      const aggregate = this.aggregates[index];
      if (aggregate?.kind === 'fold')
        item.partials[index] = absorbAny(aggregate, item.partials[index], partials[index]);
    }
    if (last > item.last) item.last = last;
    item.cause = laterCause(item.cause, cause);
    this.store.touch(into);
  }
}

/** These are the parts whose time has not come. */
export interface WaitingParts {
  readonly due: number;
  /** Parts with equal spans and keys fold. */
  spanOf(time: number): number;
  /** Folds it into one that is waiting, or else adds it to the store. */
  include(part: Part): void;
  /** Holds one that is in the store already. */
  hold(entry: Entry<Part>): void;
  /** Takes out the earliest, if they are due by then. */
  take(by: number): readonly Entry<Part>[] | undefined;
}
