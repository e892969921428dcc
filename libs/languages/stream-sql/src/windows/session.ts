import { itemAt } from '#core/base';
import type { Stage } from '../run/stage.js';
import { Agenda } from '../state/agenda.js';
import type { Entry } from '../state/store.js';
import { keyOfAll, type Key } from '../values/compare.js';
import { GroupedWindow, type Grouping, type Window } from './grouping.js';
import { Pane } from './panes.js';
import { byAge, type Part } from './part.js';

interface Session {
  readonly timeline: Key;
  readonly pane: Pane;
  /** It ends by then, however the rows go on. */
  readonly cutAt: number;
  end: number;
}

export class SessionWindow extends GroupedWindow {
  readonly #sessions = new Map<Key, Session>();
  /** A session stays listed under an end that it has outgrown, until that is the earliest. */
  readonly #ends = new Agenda<Session[]>(() => []);
  /** This is how many sessions end at each time, which tells when the earliest listing is outgrown. */
  readonly #ending = new Map<number, number>();

  constructor(
    private readonly window: Window & { kind: 'session' },
    grouping: Grouping,
    private readonly stage: Stage,
  ) {
    super(grouping);
    for (const entry of grouping.restored.splice(0)) this.#enter(entry);
  }

  get due(): number {
    while (this.#ends.due < Infinity && !this.#ending.has(this.#ends.due)) this.#takeEnded(this.#ends.due);
    return Math.min(this.grouping.waiting.due, this.#ends.due);
  }

  fire(time: number): void {
    for (const entry of this.grouping.waiting.take(time) ?? []) this.#enter(entry);
    const ended = this.#takeEnded(time).sort((a, b) => byAge(itemAt(a.pane.entries, 0), itemAt(b.pane.entries, 0)));
    this.#ending.delete(time);
    for (const { timeline, pane } of ended) {
      this.#sessions.delete(timeline);
      this.grouping.close(pane.entries, time);
    }
  }

  #takeEnded(time: number): Session[] {
    const listed = this.#ends.take(time) ?? [];
    for (const session of listed) if (session.end > time) this.#ends.at(session.end).push(session);
    return listed.filter(({ end }) => end === time);
  }

  #enter(entry: Entry<Part>): void {
    const { window } = this;
    const { parts } = this.grouping;
    const { time, last, keys } = entry.item;
    const timeline = keyOfAll(keys.slice(keys.length - window.over.length), this.stage.run.locale);
    const known = this.#sessions.get(timeline);
    const session = known ?? {
      timeline,
      pane: new Pane(),
      cutAt: window.checks.ceil(time + window.longest),
      end: -Infinity,
    };
    this.#extend(session, Math.min(session.cutAt, last + window.timeout));
    if (!known) {
      this.#sessions.set(timeline, session);
      this.#ends.at(session.end).push(session);
    }

    const foldKey = parts.foldKey(entry.item);
    const alike = session.pane.byFoldKey.get(foldKey);
    if (!alike) return session.pane.add(entry, foldKey);
    parts.fold(alike, entry.item);
    parts.store.remove(entry);
  }

  #extend(session: Session, end: number): void {
    if (end <= session.end) return;
    const others = (this.#ending.get(session.end) ?? 1) - 1;
    if (others > 0) this.#ending.set(session.end, others);
    else this.#ending.delete(session.end);
    this.#ending.set((session.end = end), (this.#ending.get(end) ?? 0) + 1);
  }
}
