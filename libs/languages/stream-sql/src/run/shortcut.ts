import { itemAt, must } from '#core/base';
import { BLOCK_ROWS, type Block } from '../columns/block.js';
import { KIND, type Cells } from '../columns/cells.js';
import { FieldColumn, type EventColumns } from '../columns/event-columns.js';
import { fieldsIn, pathIn, testIn, type Picks } from '../columns/form.js';
import { PASSES, columnFilterOf, UNSURE, type ColumnFilter } from '../columns/column-filter.js';
import { namesOf } from '../columns/forms-of-expressions.js';
import type { Source } from '../operators/source.js';
import { ShapedRecord } from '../values/record.js';
import type { Value } from '../values/value.js';
import { areSame } from '../values/words.js';
import type { Cause, Row } from './row.js';
import type { Reader, Stage } from './stage.js';

/** Each costs memory, and time for every event, whether or not that passes the filters. */
const MOST_COLUMNS = 256;

/** Does to a block's row what a stage would. */
type Pass = (row: number, time: number, cause: Cause) => void;

type MakeRow = (row: number, time: number, cause: Cause) => Row;

interface Gate {
  readonly filter: ColumnFilter;
  verdicts: Uint8Array;
}

interface Field {
  readonly column: FieldColumn;
  cells: Int32Array;
}

/**
 * Takes events past the steps that only pick fields and filter, straight from their columns. So only the record that
 * the next other operator gets is ever made. The outcome is that of pushing them.
 */
export class Shortcut {
  /**
   * Nothing, if any operator needs the whole event. `isAsWritten` is as for `Bulk`.
   * With a `key`, it takes only events that have their record's key in that field.
   */
  static of(
    source: Source,
    stage: Stage,
    isAsWritten: (name: string) => boolean,
    key: readonly string[] | undefined,
  ): Shortcut | undefined {
    if (!source.readsColumns) return undefined;
    const shortcut = new Shortcut(source, stage, key);
    return shortcut.#isUsable && shortcut.#paths.every((path) => isAsWritten(itemAt(path, 0))) ? shortcut : undefined;
  }

  readonly #paths: (readonly string[])[];
  readonly #gates: Gate[] = [];
  readonly #fields: Field[] = [];
  readonly #key: FieldColumn | undefined;
  readonly #makers = new Map<Picks, MakeRow | undefined>();
  #isUsable = true;
  readonly #pass: Pass;
  /** It is NaN for a row that must be pushed. */
  readonly #times = new Float64Array(BLOCK_ROWS);
  #columns!: EventColumns;

  private constructor(
    private readonly source: Source,
    stage: Stage,
    key: readonly string[] | undefined,
  ) {
    const time = source.spec.timestamp && namesOf(source.spec.timestamp);
    this.#paths = [time, key].filter((path) => path !== undefined);
    this.#key = key && new FieldColumn(key);
    this.#pass = this.#passFrom(stage, undefined);
  }

  /** It changes nothing in the query. */
  inspect(block: Block, cause: Cause, columns: EventColumns): void {
    const times = this.#times;
    const { start, end, templates, cells } = columns;
    this.#columns = columns;
    this.source.readTimes(columns, cause, times);
    for (let row = start; row < end; row++) if (!templates[row]) times[row] = NaN;
    for (const gate of this.#gates) {
      const verdicts = (gate.verdicts = gate.filter(columns));
      for (let row = start; row < end; row++) if (verdicts[row]! >= UNSURE) times[row] = NaN;
    }
    for (const field of this.#fields) {
      const own = (field.cells = field.column.in(columns));
      for (let row = start; row < end; row++) if (cells.kinds[own[row]!] === KIND.other) times[row] = NaN;
    }
    const keys = this.#key?.in(columns);
    if (keys) for (let row = start; row < end; row++) if (!hasKey(block, row, cells, keys[row]!)) times[row] = NaN;
  }

  /** Returns false, and does nothing, for a row that must be pushed. Each row needs a `cause` of its own. */
  take(row: number, cause: Cause): boolean {
    const own = this.#times[row]!;
    if (Number.isNaN(own)) return false;
    const time = this.source.acceptTime(own, cause);
    if (time !== undefined) this.#pass(row, time, cause);
    return true;
  }

  /** `picks` is the record that the stage sends, or nothing for the event itself. */
  #passFrom(stage: Stage, picks: Picks | undefined): Pass {
    const passes = stage.readers.map(
      (reader) => this.#passThrough(stage, reader, picks) ?? this.#passInto(stage, reader, picks),
    );
    if (passes.length === 1) return passes[0]!;
    return (row, time, cause) => {
      for (const pass of passes) pass(row, time, cause);
    };
  }

  /** Gives nothing if the reader needs a row. */
  #passThrough(from: Stage, { stage }: Reader, picks: Picks | undefined): Pass | undefined {
    const { operator, counters, feeders } = stage;
    if (feeders.length > 1) return undefined;
    const entering = +(counters !== from.counters);
    const test = operator.test && testIn(picks, operator.test);
    if (test && this.#hasRoomFor(fieldsIn(test))) {
      const gate: Gate = { filter: columnFilterOf(test), verdicts: new Uint8Array(0) };
      this.#gates.push(gate);
      const next = this.#passFrom(stage, picks);
      return (row, time, cause) => {
        counters.in += entering;
        if (gate.verdicts[row] === PASSES) next(row, time, cause);
        else counters.filtered++;
      };
    }
    const paths = operator.picks?.paths.map((path) => pathIn(picks, path));
    if (!operator.picks || !paths?.every((path) => path !== undefined)) return undefined;
    const next = this.#passFrom(stage, { shape: operator.picks.shape, paths });
    return (row, time, cause) => {
      counters.in += entering;
      counters.out++;
      next(row, time, cause);
    };
  }

  #passInto(from: Stage, reader: Reader, picks: Picks | undefined): Pass {
    if (picks && !this.#makers.has(picks)) this.#makers.set(picks, this.#makerOf(picks));
    const make = picks && this.#makers.get(picks);
    if (!make) this.#isUsable = false;
    return (row, time, cause) => from.sendTo(reader, must(make, 'an unusable shortcut is not taken')(row, time, cause));
  }

  /** All readers of one record get one row. */
  #makerOf({ shape, paths }: Picks): MakeRow | undefined {
    if (!this.#hasRoomFor(paths)) return undefined;
    const fields = paths.map((path): Field => ({ column: new FieldColumn(path), cells: new Int32Array(0) }));
    this.#fields.push(...fields);
    let made: Row | undefined;
    return (row, time, cause) => {
      if (made?.cause === cause) return made;
      const { cells } = this.#columns;
      const values = new Array<Value>(fields.length);
      for (let slot = 0; slot < values.length; slot++) values[slot] = cells.valueAt(fields[slot]!.cells[row]!);
      return (made = { values: [new ShapedRecord(shape, values)], time, cause });
    };
  }

  /** If so, they are counted. */
  #hasRoomFor(paths: Picks['paths']): boolean {
    if (this.#paths.length + paths.length > MOST_COLUMNS) return false;
    this.#paths.push(...paths);
    return true;
  }
}

function hasKey(
  { keyStarts, keyEnds }: Block,
  row: number,
  { view, kinds, starts, ends }: Cells,
  cell: number,
): boolean {
  const length = ends[cell]! - starts[cell]!;
  if (kinds[cell] !== KIND.text || keyStarts[row]! < 0 || keyEnds[row]! - keyStarts[row]! !== length) return false;
  return areSame(view, starts[cell]!, view, keyStarts[row]!, length);
}
