// How a task's state lies in its checkpoints. docs/internals/formats.md is the contract.
import { newerFormat } from '#core/base';
import type { Checkpoint, StoredState } from '#streams/leases';
import type { Doubts } from '../rules/doubts.js';
import type { Watch } from '../rules/machine.js';
import type { Watcher } from '../rules/watcher.js';
import type { Slot } from '../rules/watches.js';

const FORMAT = 1;
export const DOUBTS_KEY = 'doubts';
const HISTORY_KEY = 'history';
/** A value costs as much to keep and to load as this many entries. */
const ENTRIES_A_VALUE = 20;
const SPARE_ENTRIES = 1000;

type Entry = [ruleId: string, subject: string, watch: Watch | null, lagMs: number | null, isSender: 0 | 1];

const encoded = (value: unknown) => Buffer.from(String.fromCharCode(FORMAT) + JSON.stringify(value));

function decoded(stored: Buffer): unknown {
  if (stored[0] !== FORMAT) throw newerFormat("The alarm rules' state", stored[0]);
  return JSON.parse(stored.toString('utf8', 1));
}

/** Gives them by the rule's id. */
export const doubtsIn = (stored: Buffer) => decoded(stored) as Partial<Record<string, Doubts>>;

/** Each checkpoint adds a numbered value with what has changed. Once those outweigh the state, one value replaces them all. */
export class StoredWatches {
  #numbers: number[];
  #weight = 0;
  #unsavedHistory: Buffer | undefined;

  constructor(
    private readonly watcher: Watcher,
    state: StoredState,
    /** This is where history ends in each partition. Only a restore moves it. */
    liveFrom: readonly number[],
  ) {
    const history = encoded(liveFrom);
    this.#unsavedHistory = state.get(HISTORY_KEY)?.equals(history) ? undefined : history;
    const values = [...state].flatMap(([key, value]) => (Number(key) > 0 ? { number: Number(key), value } : []));
    values.sort((a, b) => a.number - b.number);
    this.#numbers = values.map(({ number }) => number);
    const byRule = new Map(watcher.rules.map(({ id }) => [id, new Map<string, Entry>()]));
    for (const { value } of values) {
      const entries = decoded(value) as Entry[];
      this.#weight += entries.length + ENTRIES_A_VALUE;
      for (const entry of entries) byRule.get(entry[0])?.set(entry[1], entry);
    }
    const storedDoubts = state.get(DOUBTS_KEY);
    const doubts = storedDoubts ? doubtsIn(storedDoubts) : {};
    for (const rule of watcher.rules) {
      for (const [, subject, watch, lagMs, isSender] of byRule.get(rule.id)?.values() ?? []) {
        if (!watch) continue;
        const slot = Object.assign(watcher.watches.add(rule, subject, isSender === 1), { lagMs });
        watcher.watches.restore(slot, watch);
        // The hub that was backed up may have raised and cleared it since.
        if (this.#unsavedHistory && watch.kind === 'pending' && !rule.timing.isSilence)
          watcher.watches.change(slot, { ...watch, isOfHistory: true }, watch.sinceMs, true);
      }
      const own = doubts[rule.id];
      if (own && own.when === rule.terms.when) rule.doubts = own;
    }
  }

  get hasChanges(): boolean {
    return this.watcher.watches.changed.length > 0 || this.watcher.haveDoubtsChanged;
  }

  takeChanges(): Checkpoint['state'] {
    const { watcher } = this;
    const doubts = watcher.haveDoubtsChanged && Object.fromEntries(watcher.rules.map(({ id, doubts }) => [id, doubts]));
    watcher.haveDoubtsChanged = false;
    const others = Object.entries({ [DOUBTS_KEY]: doubts && encoded(doubts), [HISTORY_KEY]: this.#unsavedHistory });
    this.#unsavedHistory = undefined;
    return [...this.#takeWatches(), ...others.flatMap(([key, value]) => (value ? [[key, value] as const] : []))];
  }

  #takeWatches(): Checkpoint['state'] {
    const { rules, watches } = this.watcher;
    const { changed } = watches;
    if (changed.length === 0) return [];
    watches.changed = [];
    for (const slot of changed) slot.isChanged = false;
    const size = rules.reduce((count, { slots }) => count + slots.size, 0);
    const number = (this.#numbers.at(-1) ?? 0) + 1;
    const isWhole = this.#weight + changed.length > 3 * size + SPARE_ENTRIES;
    const replaced = isWhole ? this.#numbers.splice(0) : [];
    const slots: readonly Slot[] = isWhole
      ? rules.flatMap(({ slots }) => [...slots.values()].filter(({ watch }) => watch))
      : changed;
    this.#numbers.push(number);
    this.#weight = (isWhole ? 0 : this.#weight) + slots.length + ENTRIES_A_VALUE;
    const entries = slots.map(({ rule, subject, watch, lagMs, isSender }): Entry => [
      rule.id,
      subject,
      watch ?? null,
      lagMs,
      isSender ? 1 : 0,
    ]);
    return [...replaced.map((old) => [String(old), null] as const), [String(number), encoded(entries)]];
  }
}
