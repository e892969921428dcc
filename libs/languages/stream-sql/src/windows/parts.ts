import { Totals, writeUnfolded } from '../aggregates/totals.js';
import { FIRST_FIELD, Keyed, TIMELINE, type Timers } from '../operators/keyed.js';
import type { Column } from '../rows/column.js';
import { evaluateAll, type Evaluate } from '../rows/evaluate.js';
import { HEAD, HEAD_SIZE } from '../rows/heads.js';
import type { Rows, Selection } from '../rows/rows.js';
import { writeCell, writeKey } from '../rows/stored-cells.js';
import type { Holder, Stage } from '../run/stage.js';
import type { Table } from '../state/table.js';
import type { Grid } from '../time/grid.js';
import { takeCause } from './causes.js';
import { AGGREGATES, panesOf, type WindowSpec } from './window.js';

/** This is when a part is due, and the time of its last row. */
const DUE = FIRST_FIELD;
export const LAST = FIRST_FIELD + 1;

/**
 * In all windows, the rows of one group that are always in the same windows fold into a part, which waits for its time.
 * A part keeps with its key the cells of its keys as they were written, and what `writeUnfolded` wrote.
 */
export class Parts {
  readonly table: Table;
  /** A session's own keys come after those of the groups. */
  readonly keys: readonly Evaluate[];
  readonly #keyed: Keyed;
  readonly #timers: Timers;
  readonly #panes: Grid | undefined;
  readonly #foldsAll: boolean;
  readonly #hasLists: boolean;
  readonly #distinct: readonly number[];
  readonly #own: Totals;
  readonly #added: Totals;

  constructor(
    private readonly spec: WindowSpec,
    private readonly stage: Stage,
  ) {
    const { window, keys, aggregates } = spec;
    this.keys = window.kind === 'session' ? [...keys, ...window.over] : keys;
    this.#panes = panesOf(window);
    this.#keyed = new Keyed(stage, 'parts', AGGREGATES + Totals.widthFor(aggregates));
    this.table = this.#keyed.table;
    this.#timers = this.#keyed.timers(DUE, (time) => this.firstResultOf(time));
    this.#foldsAll = aggregates.every(({ kind }) => kind === 'fold');
    this.#hasLists = aggregates.some(({ kind }) => kind === 'list');
    this.#distinct = aggregates.flatMap(({ kind }, place) => (kind === 'distinct' ? place : []));
    this.#own = new Totals(aggregates);
    this.#added = new Totals(aggregates);
  }

  /** This is when the earliest part first bears on a result. */
  get due(): number {
    return this.firstResultOf(this.#timers.due);
  }

  /** This is that part's own time. */
  get time(): number {
    return this.#timers.due;
  }

  evaluate(rows: Rows, selection: Selection): Record<'inputs' | 'keys', Column[]> {
    const inputs = this.spec.aggregates.map(({ input }) => input(rows, selection));
    return { inputs, keys: evaluateAll(this.keys, rows, selection) };
  }

  /** Gives the rows that it has taken. */
  add(rows: Rows, selection: Selection, { inputs, keys } = this.evaluate(rows, selection)): Selection {
    const taken = this.stage.inTime(rows, selection, (time) => this.firstResultOf(this.#dueOf(time)));
    for (const row of taken) this.include(rows, row, keys, inputs, this.#added.setRow(inputs, row));
    return taken;
  }

  /** Gives the part that the row has gone into. */
  include(rows: Rows, row: number, keys: readonly Column[], inputs: readonly Column[], totals: Totals): number {
    const { table } = this;
    const due = this.#dueOf(rows.timeAt(row));
    const span = this.#hasLists ? this.stage.run.nextOrder() : this.#spanOf(due);
    const { size } = table;
    const id =
      (this.#foldsAll && this.#keyed.recent.find(keys, row, this.stage.run.timelines.of(rows, row), span)) ||
      this.#keyed.recent.note(this.#open(rows, row, keys, inputs, span));
    const isNew = table.size > size;
    // Only in a session do rows that are due at different times fold.
    if (isNew || !this.#panes) {
      if (due < this.#timers.timeOf(id)) this.#timers.set(id, due);
      if (isNew || due > table.get(id, LAST)) table.set(id, LAST, due);
    }
    takeCause(table, id, rows.heads, row * HEAD_SIZE + HEAD.arrivalMs, isNew);
    (isNew ? totals : this.#own.load(table, id, AGGREGATES).add(totals)).store(table, id, AGGREGATES);
    return id;
  }

  /** Gives the part that `due` has just told of. It stays in the table until it is removed from there. */
  take(time: number): number {
    const id = this.#timers.take();
    this.stage.noteFiring(this.table.idAt(id, TIMELINE), time);
    return id;
  }

  /** They last until the next call. */
  totalsOf(id: number): Totals {
    return this.#own.load(this.table, id, AGGREGATES);
  }

  firstResultOf(due: number): number {
    const { window } = this.spec;
    return window.kind === 'hopping' && due < Infinity ? window.ends.ceil(due) : due;
  }

  /** Finds the row's part, or else makes it. */
  #open(rows: Rows, row: number, keys: readonly Column[], inputs: readonly Column[], span: number): number {
    const { timelines, locale } = this.stage.run;
    const key = this.#keyed.newKey(timelines.of(rows, row), keys, row).number(span);
    for (const place of this.#distinct) writeKey(inputs[place]!, row, locale, key);
    const known = this.table.find();
    if (known !== 0) return known;
    for (const column of keys) writeCell(column, row, key);
    writeUnfolded(this.spec.aggregates, inputs, row, rows.timeAt(row), key);
    return this.#keyed.insert();
  }

  #dueOf(time: number): number {
    return this.#panes ? this.#panes.ceil(time) : time;
  }

  /** Rows in one span of a session's timeout share their session unless a cut lies between them. */
  #spanOf(due: number): number {
    const { window } = this.spec;
    if (window.kind !== 'session') return due;
    return Math.min(Math.ceil(due / window.timeout) * window.timeout, window.checks.ceil(due));
  }
}

/** Each kind of window decides only which of its parts make a result, and when. */
export abstract class GroupedWindow implements Holder {
  abstract readonly due: number;
  readonly parts: Parts;

  constructor(
    readonly spec: WindowSpec,
    protected readonly stage: Stage,
  ) {
    this.parts = new Parts(spec, stage);
  }

  accept(rows: Rows, selection: Selection): void {
    this.parts.add(rows, selection);
  }

  abstract fire(until: number): void;
}
