// How a task's state lies in its checkpoints. docs/internals/formats.md is the contract.
import { newerFormat } from '#core/base';
import type { Checkpoint, StoredState } from '#streams/leases';
import type { Doubts } from '../rules/doubts.js';
import type { Watch } from '../rules/machine.js';
import type { Slot, Watcher } from '../rules/watcher.js';

const FORMAT = 1;
export const DOUBTS_KEY = 'doubts';
/** A value costs as much to keep and to load as this many entries. */
const ENTRIES_A_VALUE = 20;
const SPARE_ENTRIES = 1000;

type Entry = [ruleId: string, subject: string, watch: Watch | null];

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

  constructor(
    private readonly watcher: Watcher,
    state: StoredState,
  ) {
    const values = [...state].flatMap(([key, value]) => (key === DOUBTS_KEY ? [] : { number: Number(key), value }));
    values.sort((a, b) => a.number - b.number);
    this.#numbers = values.map(({ number }) => number);
    const byRule = new Map(watcher.rules.map(({ id }) => [id, new Map<string, Watch | null>()]));
    for (const { value } of values) {
      const entries = decoded(value) as Entry[];
      this.#weight += entries.length + ENTRIES_A_VALUE;
      for (const [ruleId, subject, watch] of entries) byRule.get(ruleId)?.set(subject, watch);
    }
    const storedDoubts = state.get(DOUBTS_KEY);
    const doubts = storedDoubts ? doubtsIn(storedDoubts) : {};
    for (const rule of watcher.rules) {
      for (const [subject, watch] of byRule.get(rule.id) ?? []) if (watch) watcher.restore(rule, subject, watch);
      const own = doubts[rule.id];
      if (own && own.when === rule.terms.when) rule.doubts = own;
    }
  }

  get hasChanges(): boolean {
    return this.watcher.changed.length > 0 || this.watcher.haveDoubtsChanged;
  }

  takeChanges(): Checkpoint['state'] {
    const { watcher } = this;
    const doubts = watcher.haveDoubtsChanged && Object.fromEntries(watcher.rules.map(({ id, doubts }) => [id, doubts]));
    watcher.haveDoubtsChanged = false;
    return [...this.#takeWatches(), ...(doubts ? [[DOUBTS_KEY, encoded(doubts)] as const] : [])];
  }

  #takeWatches(): Checkpoint['state'] {
    const { rules, changed } = this.watcher;
    if (changed.length === 0) return [];
    this.watcher.changed = [];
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
    const entries = slots.map(({ rule, subject, watch }): Entry => [rule.id, subject, watch ?? null]);
    return [...replaced.map((old) => [String(old), null] as const), [String(number), encoded(entries)]];
  }
}
