import type { SqlRecord, Value } from './value.js';

export const labelOf = (name: string, isFirst: boolean): string => `${isFirst ? '' : ','}${JSON.stringify(name)}:`;

/** These are the names of a record's fields, shared by all records that have the same. */
export class Shape {
  static readonly EMPTY = new Shape(undefined, '', 0);
  #slots: ReadonlyMap<string, number> | undefined;
  #labels: Shape['labels'] | undefined;

  static of(names: readonly string[]): Shape {
    return names.reduce((before, name) => before.with(name), Shape.EMPTY);
  }

  private constructor(
    private readonly before: Shape | undefined,
    private readonly lastName: string,
    readonly slotCount: number,
  ) {}

  with(name: string): Shape {
    return new Shape(this, name, this.slotCount + 1);
  }

  /** A name that comes twice has its first place and its last value, as in `JSON.parse`. */
  get slots(): ReadonlyMap<string, number> {
    return (this.#slots ??= new Map(this.names.map((name, slot) => [name, slot])));
  }

  get names(): string[] {
    return Shape.#namesOf(this);
  }

  /** Gives each field's slot, after its name as JSON has it. */
  get labels(): readonly (readonly [label: string, slot: number])[] {
    return (this.#labels ??= [...this.slots].map(([name, slot], at) => [labelOf(name, at === 0), slot]));
  }

  static #namesOf(whole: Shape): string[] {
    const names = new Array<string>(whole.slotCount);
    for (let shape = whole; shape.before; shape = shape.before) names[shape.before.slotCount] = shape.lastName;
    return names;
  }
}

/** This is a record that holds only its values. Filling a `Map` costs as much as reading the JSON of a small event. */
export class ShapedRecord implements SqlRecord {
  constructor(
    readonly shape: Shape,
    readonly slotValues: readonly Value[],
  ) {}

  get size(): number {
    return this.shape.slots.size;
  }

  has(name: string): boolean {
    return this.shape.slots.has(name);
  }

  get(name: string): Value | undefined {
    const slot = this.shape.slots.get(name);
    return slot === undefined ? undefined : this.slotValues[slot];
  }

  forEach(visit: (value: Value, name: string, record: SqlRecord) => void): void {
    this.shape.slots.forEach((slot, name) => visit(this.slotValues[slot] ?? null, name, this));
  }

  keys(): MapIterator<string> {
    return this.shape.slots.keys();
  }

  values(): MapIterator<Value> {
    return Array.from(this.shape.slots.values(), (slot) => this.slotValues[slot] ?? null).values();
  }

  entries(): MapIterator<[string, Value]> {
    const entries: [string, Value][] = [];
    this.forEach((value, name) => entries.push([name, value]));
    return entries.values();
  }

  [Symbol.iterator](): MapIterator<[string, Value]> {
    return this.entries();
  }
}

/** Only the hub makes such a record, and no event or expression, so it is known wherever a query passes it on. */
export class HubRecord extends ShapedRecord {}

export const isRecord = (value: unknown): value is SqlRecord => value instanceof ShapedRecord || value instanceof Map;

/** Gives the entry of that very name, or else the first in another letter case. */
function named<Entry>(entries: ReadonlyMap<string, Entry>, name: string): Entry | undefined {
  const exact = entries.get(name);
  if (exact !== undefined) return exact;
  const folded = name.toLowerCase();
  for (const other of entries.keys())
    if (other.length === name.length && other.toLowerCase() === folded) return entries.get(other);
  return undefined;
}

/** Finds a field in any letter case. What is no record has no fields. */
export const fieldOf = (record: Value | undefined, name: string): Value | undefined =>
  isRecord(record) ? named(record, name) : undefined;

/** This is `fieldOf` for one name in record after record. It looks the name up only when their shape changes. */
export class Field {
  #shape: Shape | undefined;
  #slot: number | undefined;

  constructor(private readonly name: string) {}

  of(record: Value | undefined): Value | undefined {
    if (!(record instanceof ShapedRecord)) return fieldOf(record, this.name);
    if (record.shape !== this.#shape) this.#slot = named((this.#shape = record.shape).slots, this.name);
    return this.#slot === undefined ? undefined : record.slotValues[this.#slot];
  }
}
