import { groupBy } from '#core/base';
import type { Column } from './column.js';
import type { Evaluate } from './evaluate.js';
import { fieldAt, KeptRecords } from './records.js';
import type { Path, Records, Rows, Selection } from './rows.js';

interface CarriedField {
  readonly slot: number;
  readonly path: Path;
}

/** These are the fields that one SELECT reads. An operator that keeps or multiplies rows carries only those along. */
export class Carried {
  readonly fields: readonly CarriedField[];
  readonly #readers: readonly Evaluate[];
  readonly #slots: readonly { slot: number; places: number[]; paths: Path[] }[];

  /** State holds a row's cells in the order of these fields, so that must follow from the fields alone. */
  constructor(fields: Iterable<CarriedField>) {
    const named = new Map(Array.from(fields, (field) => [JSON.stringify([field.slot, field.path]), field]));
    this.fields = [...named].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, field]) => field);
    this.#readers = this.fields.map(({ slot, path }) => fieldAt(slot, path));
    this.#slots = [...groupBy([...this.fields.entries()], ([, { slot }]) => slot)].map(([slot, own]) => ({
      slot,
      places: own.map(([place]) => place),
      paths: own.map(([, { path }]) => path),
    }));
  }

  get width(): number {
    return this.fields.length;
  }

  only(isKept: (slot: number) => boolean): Carried {
    return new Carried(this.fields.filter(({ slot }) => isKept(slot)));
  }

  read(rows: Rows, selection: Selection): Column[] {
    return this.#readers.map((read) => read(rows, selection));
  }

  /** Puts its fields into their slots. They lie in the columns from `start` on. */
  slotsOf(columns: readonly Column[], start = 0, slots: (Records | undefined)[] = []): (Records | undefined)[] {
    for (const { slot, places, paths } of this.#slots)
      slots[slot] = new KeptRecords(
        paths,
        places.map((place) => columns[start + place]!),
      );
    return slots;
  }
}

/** It notes the fields while a SELECT is planned. */
export class FieldsRead {
  readonly #fields: CarriedField[] = [];

  /** It is complete once the query is planned. */
  get carried(): Carried {
    return new Carried(this.#fields);
  }

  read(slot: number, path: Path = []): Evaluate {
    this.#fields.push({ slot, path });
    return fieldAt(slot, path);
  }
}
