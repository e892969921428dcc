import assert from 'node:assert';
import { decode, encode } from './codec.js';
import { Items } from './items.js';
import { Ledger, STATE_FORMAT, type ReadNow, type StateChange } from './ledger.js';
import { Log } from './log.js';
import type { Memory } from './memory.js';
import { keyOfValue, REGION_SIGN } from './region.js';
import { Store, type Stores, type Summarize } from './store.js';
import { Table } from './table.js';

const CONTENTS_KEY = 'stores';

// docs/internals/formats.md is the contract; a change here needs a new version there.
interface Contents {
  readonly bytes: number;
  /** No id is given twice, so what is left of a store that was dropped is never taken for another's. */
  readonly lastId: number;
  readonly stores: readonly (readonly [name: string, id: number, summary: unknown])[];
}

/** These are the stores of one run of a query. */
export class State implements Stores {
  /** These are the values that belong to no store. They are JSON. */
  readonly texts = new Map<string, string>();
  readonly #ledger = new Ledger();
  readonly #named = new Map<string, { readonly store: Store; summarize?: Summarize<unknown> }>();
  readonly #byId = new Map<number, Store>();
  readonly #unsaved: Store[] = [];
  #lastId = 0;
  #contents = '';
  /** More of its values may follow. */
  #arriving: { readonly prefix: string; readonly values: Buffer[] } | undefined;

  constructor(readonly memory: Memory) {}

  /** This is its size as of the last checkpoint. It is known before any region is loaded. */
  get savedBytes(): number {
    return this.#ledger.savedBytes;
  }

  /** This is about what `takeChanges` would give. It is 0 only if no store has changed. */
  get changedBytes(): number {
    return this.#ledger.changedBytes + this.#ledger.obsolete.length;
  }

  /** It is false from `goOnEarly` to `endLoading`. */
  get isWhole(): boolean {
    return this.#ledger.readNow === undefined;
  }

  /** Tells whether all that is still to be loaded is regions. */
  get hasTexts(): boolean {
    return this.#arriving !== undefined;
  }

  /** Takes what earlier calls of `takeChanges` add up to, in the order of the keys' bytes. */
  load(key: string, value: Buffer): void {
    if (value[0] === STATE_FORMAT && key === CONTENTS_KEY) return this.#loadContents(value.toString('utf8', 1));
    if (value[0] !== STATE_FORMAT || !key.startsWith(REGION_SIGN))
      return void this.texts.set(key, value.toString('utf8', 1));
    const prefix = key.slice(0, key.lastIndexOf('/') + 1);
    if (this.#arriving?.prefix !== prefix) this.#loadRegion();
    (this.#arriving ??= { prefix, values: [] }).values.push(value);
  }

  /** Once it `hasTexts`, a run may begin while the loading goes on. It reads each region that it needs sooner. */
  goOnEarly(readNow: ReadNow): void {
    this.#ledger.readNow = readNow;
  }

  endLoading(): void {
    this.#loadRegion();
    this.#ledger.endReading();
  }

  open<Summary>(name: string, summarize: Summarize<Summary>): Store<Summary> {
    assert.ok(!this.#named.get(name)?.summarize, 'a store has one keeper');
    const store = this.#named.get(name)?.store ?? this.#add(name, ++this.#lastId);
    this.#named.set(name, { store, summarize });
    return store as Store<Summary>;
  }

  /** Gives a store for what a run can work out anew. */
  unsaved<Summary>(): Store<Summary> {
    const store = new Store<Summary>(this.memory, undefined, 0);
    this.#unsaved.push(store);
    return store;
  }

  items(name: string, width: number): Items {
    return new Items(this, `${name}.items`, width);
  }

  table(name: string, width: number): Table {
    return new Table(this, `${name}.table`, width);
  }

  log(name: string): Log {
    return new Log(this, `${name}.log`);
  }

  /** The next checkpoint deletes these texts, and the stores that the query has no use for. */
  dropUnused(keys: Iterable<string>): void {
    for (const key of keys) {
      this.#ledger.obsolete.push(key);
      this.texts.delete(key);
    }
    for (const [name, { store, summarize }] of this.#named) {
      if (summarize) continue;
      store.clear();
      this.#named.delete(name);
      this.#byId.delete(store.id);
    }
  }

  takeChanges(): StateChange[] {
    const stores = [...this.#named].map(
      ([name, { store, summarize }]) => [name, store.id, summarize ? summarize(this.isWhole) : store.saved] as const,
    );
    const changes = this.#ledger.takeChanges();
    const contents = encode({ bytes: this.savedBytes, lastId: this.#lastId, stores } satisfies Contents);
    if (contents !== this.#contents) changes.push([CONTENTS_KEY, storedText((this.#contents = contents))]);
    return changes;
  }

  /** Gives its memory back. Nothing may use it afterwards. */
  dispose(): void {
    for (const store of [...this.#byId.values(), ...this.#unsaved]) store.dispose();
  }

  #add(name: string, id: number, summary?: unknown): Store {
    const store = new Store(this.memory, this.#ledger, id, summary);
    this.#named.set(name, { store });
    this.#byId.set(id, store);
    return store;
  }

  #loadContents(text: string): void {
    const { bytes, lastId, stores } = decode((this.#contents = text)) as Contents;
    this.#ledger.savedBytes = bytes;
    this.#lastId = lastId;
    for (const [name, id, summary] of stores) this.#add(name, id, summary ?? undefined);
  }

  #loadRegion(): void {
    if (!this.#arriving) return;
    const ledger = this.#ledger;
    const { prefix, values } = this.#arriving;
    this.#arriving = undefined;
    if (ledger.hasTaken(prefix)) return;
    const [id = 0, part = 0, number = 0] = prefix.slice(REGION_SIGN.length).split('/').map(Number);
    const store = this.#byId.get(id);
    if (store) return store.pages(part).loadRegion(number, values);
    for (const [place, { length }] of values.entries()) {
      ledger.obsolete.push(keyOfValue(prefix, place));
      ledger.savedBytes -= length;
    }
  }
}

export const storedText = (text: string): Buffer => Buffer.from(String.fromCharCode(STATE_FORMAT) + text);
