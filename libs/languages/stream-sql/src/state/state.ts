import { getOrAdd, sum } from '#core/base';
import { Items } from './items.js';
import { Log } from './log.js';
import type { Memory } from './memory.js';
import { Space } from './pages.js';
import { STATE_FORMAT, type StateChange, type Store } from './store.js';
import { Table } from './table.js';

const CHUNK_KEY = /^(.*\.(items|table|log))\/(\d+(?:\/bits)?)$/s;

/** These are the stores of one run of a query. */
export class State {
  readonly space: Space;
  /** These are the values that belong to no store. They are JSON. */
  readonly texts = new Map<string, string>();
  readonly #stores = new Map<string, Store>();
  /** These are the keys of each loaded store that no operator has opened. */
  readonly #unopened = new Map<string, string[]>();
  #obsolete: string[] = [];

  constructor(memory: Memory) {
    this.space = new Space(memory);
  }

  /** This is its size as of the last `takeChanges`. */
  get savedBytes(): number {
    return sum([...this.#stores.values()].map(({ savedBytes }) => savedBytes));
  }

  /** This is about what `takeChanges` would give. */
  get changedBytes(): number {
    let bytes = this.#obsolete.length;
    for (const { changedBytes } of this.#stores.values()) bytes += changedBytes;
    return bytes;
  }

  /** Takes what earlier calls of `takeChanges` add up to, in the order of the keys' bytes, and keeps no buffer. */
  load(key: string, value: Buffer): void {
    const [, name, kind, chunk] = (value[0] === STATE_FORMAT && CHUNK_KEY.exec(key)) || [];
    if (name === undefined || chunk === undefined) return void this.texts.set(key, value.toString('utf8', 1));
    const create = () =>
      kind === 'log' ? new Log(this.space) : new (kind === 'table' ? Table : Items)(this.space, value.readUInt32LE(1));
    getOrAdd(this.#stores, name, create).load(chunk, value);
    getOrAdd(this.#unopened, name, () => []).push(key);
  }

  items(name: string, width: number): Items {
    const items = this.#open(`${name}.items`, () => new Items(this.space, width));
    items.open();
    return items;
  }

  table(name: string, width: number): Table {
    const table = this.#open(`${name}.table`, () => new Table(this.space, width));
    table.open();
    return table;
  }

  log(name: string): Log {
    return this.#open(`${name}.log`, () => new Log(this.space));
  }

  /** The next checkpoint deletes these keys, and the stores that the query has no use for. */
  dropUnused(keys: Iterable<string>): void {
    this.#obsolete = [...keys, ...[...this.#unopened.values()].flat()];
    for (const name of this.#unopened.keys()) this.#stores.delete(name);
    for (const key of this.#obsolete) this.texts.delete(key);
    this.#unopened.clear();
  }

  takeChanges(): StateChange[] {
    const changes = this.#obsolete.splice(0).map((key): StateChange => [key, null]);
    for (const [name, store] of this.#stores) store.save((chunk, value) => changes.push([`${name}/${chunk}`, value]));
    return changes;
  }

  /** Gives its memory back. Nothing may use it afterwards. */
  dispose(): void {
    this.space.free();
  }

  #open<Kind extends Store>(name: string, create: () => Kind): Kind {
    this.#unopened.delete(name);
    return getOrAdd(this.#stores, name, create) as Kind;
  }
}

export const storedText = (text: string): Buffer => Buffer.from(String.fromCharCode(STATE_FORMAT) + text);
