import { getOrAdd } from '#core/base';
import { Agenda } from '../state/agenda.js';
import type { Entry } from '../state/store.js';
import type { Grid } from '../time/grid.js';
import type { Key } from '../values/compare.js';
import type { Part } from './part.js';
import type { Parts, WaitingParts } from './parts.js';

/**
 * Parts that wait to enter a session. Rows in one span of the timeout share their session unless a cut lies between
 * them, so they fold as they come. Which parts there are does not depend on the order of their coming.
 */
export class Runs implements WaitingParts {
  /** These are listed by the times of their first rows. */
  readonly #starts = new Agenda(() => new Set<Entry<Part>>());
  /** They are listed by the ends of their spans, and then by their fold keys. */
  readonly #spans = new Map<number, Map<Key | undefined, Entry<Part>>>();

  constructor(
    private readonly parts: Parts,
    private readonly window: { readonly timeout: number; readonly checks: Grid },
  ) {}

  get due(): number {
    const starts = this.#starts;
    while (starts.due < Infinity && starts.at(starts.due).size === 0) starts.take(Infinity);
    return starts.due;
  }

  include(part: Part): void {
    const { parts } = this;
    const alike = this.#spans.get(this.spanOf(part.time))?.get(parts.foldKey(part));
    if (!alike) return this.hold(parts.store.add(part));
    parts.fold(alike, part);
    if (alike.item.time <= part.time) return;
    this.#starts.at(alike.item.time).delete(alike);
    parts.store.remove(alike);
    this.hold(parts.store.add({ ...alike.item, time: part.time }));
  }

  hold(entry: Entry<Part>): void {
    const foldKey = this.parts.foldKey(entry.item);
    const span = this.spanOf(entry.item.time);
    this.#starts.at(entry.item.time).add(entry);
    if (foldKey === undefined) return;
    getOrAdd(this.#spans, span, () => new Map()).set(foldKey, entry);
  }

  take(by: number): readonly Entry<Part>[] | undefined {
    const { due } = this;
    const entries = this.#starts.take(by);
    if (!entries) return undefined;
    const span = this.spanOf(due);
    const waiting = this.#spans.get(span);
    for (const { item } of entries) waiting?.delete(this.parts.foldKey(item));
    if (waiting?.size === 0) this.#spans.delete(span);
    return [...entries];
  }

  spanOf(time: number): number {
    const { timeout, checks } = this.window;
    return Math.min(Math.ceil(time / timeout) * timeout, checks.ceil(time));
  }
}
