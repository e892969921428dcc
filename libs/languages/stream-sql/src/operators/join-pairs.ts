import { Kind } from '#core/scanner';
import { Batch } from '../rows/batch.js';
import type { Carried } from '../rows/carried.js';
import { HEAD, HEAD_SIZE, isLaterCause } from '../rows/heads.js';
import { scratch } from '../rows/scratch.js';
import type { Reader } from '../rows/writer.js';
import type { Side } from '../run/fork.js';
import type { Stage } from '../run/stage.js';
import type { Log } from '../state/log.js';
import type { JoinTerms } from './join-key.js';

export interface JoinSide {
  readonly side: Side;
  readonly carried: Carried;
}

/** This is where a row lies, and where in its entry its head and its cells begin. A row that has matched is marked. */
export interface JoinRow {
  readonly side: JoinSide;
  readonly log: Log;
  readonly address: number;
  readonly headAt: number;
  readonly cellsAt: number;
}

/** This is a pair to be tried, or else the end of a row. `row` is its place in the batch, if it has one. */
interface Step {
  readonly own: JoinRow;
  readonly partner: JoinRow | undefined;
  readonly row: number | undefined;
}

/** Gathers the pairs of a join, so that its condition is worked out for many at once. */
export class Pairs {
  readonly #batch: Batch;
  #steps: Step[] = [];

  constructor(
    private readonly terms: JoinTerms,
    private readonly stage: Stage,
    private readonly left: JoinSide,
    private readonly right: JoinSide,
  ) {
    this.#batch = new Batch(stage.run, stage.run.batchRows, left.carried.width + right.carried.width);
  }

  /** The pair has the time of `own`. */
  add(own: JoinRow, partner: JoinRow): void {
    const { heads } = this.#batch;
    const row = this.#addRow(own);
    const at = row * HEAD_SIZE;
    const from = this.#readCells(partner, row);
    const other = (field: number) => from.bytes.view.getFloat64(from.at + 8 * field, true);
    if (
      !isLaterCause(other(HEAD.arrivalMs), other(HEAD.details), heads[at + HEAD.arrivalMs]!, heads[at + HEAD.details]!)
    )
      for (let field = HEAD.arrivalMs; field < HEAD_SIZE; field++) heads[at + field] = other(field);
    this.#note({ own, partner, row });
  }

  /** No more pairs will have this row. An outer join sends it alone, unless one of them matches. */
  end(own: JoinRow, time: number): void {
    const mayGoAlone = this.terms.isOuter && own.side === this.left && !own.log.isMarked(own.address);
    if (!mayGoAlone) return this.#note({ own, partner: undefined, row: undefined });
    const row = this.#addRow(own);
    this.#batch.heads[row * HEAD_SIZE + HEAD.time] = time;
    for (const column of this.#batch.columns.slice(this.left.carried.width)) column.kinds[row] = Kind.missing;
    this.#note({ own, partner: undefined, row });
  }

  send(): void {
    const { stage, left, right } = this;
    const { columns } = this.#batch;
    const rows = this.#batch.toRows(right.carried.slotsOf(columns, left.carried.width, left.carried.slotsOf(columns)));
    const tried: number[] = [];
    for (const { partner, row } of this.#steps) if (partner && row !== undefined) tried.push(row);
    scratch.within(() => {
      const verdicts = this.terms.on(rows, tried);
      const { failures } = rows;
      stage.survivors(rows, tried);
      const sent: number[] = [];
      for (const step of this.#steps) {
        const { partner, row } = step;
        const isMatch = partner && row !== undefined && verdicts.kinds[row] === Kind.true && !failures?.has(row);
        if (isMatch) for (const { log, address } of [step.own, partner]) log.mark(address);
        const goesAlone = !partner && this.#remove(step);
        if (row !== undefined && (isMatch || goesAlone)) sent.push(row);
      }
      stage.send(rows, sent);
    });
    this.#steps = [];
    this.#batch.clear();
  }

  /** Tells whether the row had no match. */
  #remove({ own: { log, address }, row }: Step): boolean {
    const isAlone = !log.isMarked(address);
    if (isAlone && row === undefined) this.stage.counters.filtered++;
    log.remove(address);
    return isAlone;
  }

  #note(step: Step): void {
    this.#steps.push(step);
    if (this.#batch.isFull) this.send();
  }

  #addRow(own: JoinRow): number {
    const row = this.#batch.size++;
    this.#batch.readHead(this.#readCells(own, row), row);
    return row;
  }

  /** Gives a reader that is at the row's head. */
  #readCells({ side, log, address, headAt, cellsAt }: JoinRow, row: number): Reader {
    const from = log.read(address, scratch.bytes);
    const start = from.skip(cellsAt);
    const first = side === this.left ? 0 : this.left.carried.width;
    this.#batch.readCells(from, row, first, first + side.carried.width);
    from.at = start + headAt;
    return from;
  }
}
