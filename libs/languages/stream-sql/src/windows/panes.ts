import { Agenda } from '../state/agenda.js';
import type { Entry } from '../state/store.js';
import type { Key } from '../values/compare.js';
import type { Part } from './part.js';
import type { Parts, WaitingParts } from './parts.js';

/** These are parts that may fold into each other. */
export class Pane {
  readonly entries: Entry<Part>[] = [];
  readonly byFoldKey = new Map<Key | undefined, Entry<Part>>();

  add(entry: Entry<Part>, foldKey: Key | undefined): void {
    this.entries.push(entry);
    if (foldKey !== undefined) this.byFoldKey.set(foldKey, entry);
  }
}

/** These are waiting parts, of which those with one time fold. */
export class Panes implements WaitingParts {
  readonly #panes = new Agenda(() => new Pane());

  constructor(private readonly parts: Parts) {}

  get due(): number {
    return this.#panes.due;
  }

  spanOf(time: number): number {
    return time;
  }

  include(part: Part): void {
    const pane = this.#panes.at(part.time);
    const foldKey = this.parts.foldKey(part);
    const alike = pane.byFoldKey.get(foldKey);
    if (alike) this.parts.fold(alike, part);
    else pane.add(this.parts.store.add(part), foldKey);
  }

  hold(entry: Entry<Part>): void {
    this.#panes.at(entry.item.time).add(entry, this.parts.foldKey(entry.item));
  }

  take(by: number): readonly Entry<Part>[] | undefined {
    return this.#panes.take(by)?.entries;
  }
}
