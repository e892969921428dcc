import { itemAt } from '#core/base';
import { BLOCK_ROWS, type Block, type BlockCause } from '../columns/block.js';
import { Codes } from '../columns/codes.js';
import type { EventColumns } from '../columns/event-columns.js';
import { fieldsIn, type Test } from '../columns/form.js';
import { namesOf } from '../columns/forms-of-expressions.js';
import type { Inspected } from '../columns/inspected.js';
import { Senders } from '../columns/senders.js';
import { FAILS, PASSES, columnFilterOf, UNSURE, type ColumnFilter } from '../columns/column-filter.js';
import type { Source } from '../operators/source.js';
import { Grouping } from '../windows/grouping.js';
import type { Tally } from '../windows/tally.js';
import type { Stage } from './stage.js';

const onlyReaderOf = ({ readers }: Stage) => (readers.length === 1 ? readers[0]!.stage : undefined);

/**
 * Takes the events that need never be rows, straight from their columns: those that WHERE turns away, and in the
 * first phase those that only add to sums. The outcome is that of pushing them, but for the order in which floats are added.
 */
export class Bulk {
  /** Gives nothing if no event could go this way. `isAsWritten` tells whether a field has its JSON's value. */
  static of(source: Source, stage: Stage, isAsWritten: (name: string) => boolean): Bulk | undefined {
    const reader = onlyReaderOf(stage);
    if (!reader || !source.canAcceptAll) return undefined;
    const { test } = reader.operator;
    const digester = (test ? onlyReaderOf(reader) : reader)?.operator.digester;
    const tally = digester instanceof Grouping ? digester.tally : undefined;
    const time = source.spec.timestamp && namesOf(source.spec.timestamp);
    const fields = [...(time ? [time] : []), ...(test ? fieldsIn(test) : []), ...(tally?.fields ?? [])];
    const isUseful = (test ?? tally) !== undefined && fields.every((path) => isAsWritten(itemAt(path, 0)));
    return isUseful ? new Bulk(source, reader, test, tally) : undefined;
  }

  readonly #filter: ColumnFilter | undefined;
  readonly #times = new Float64Array(BLOCK_ROWS);
  readonly #verdicts = new Uint8Array(BLOCK_ROWS);
  readonly #known = new Codes();
  readonly #senders: Senders | undefined;
  #inspected!: Inspected;

  private constructor(
    private readonly source: Source,
    private readonly reader: Stage,
    test: Test | undefined,
    private readonly tally: Tally | undefined,
  ) {
    this.#filter = test && columnFilterOf(test);
    this.#senders = source.spec.timestamp && new Senders(this.#known);
  }

  /** It changes nothing in the query. */
  inspect(block: Block, cause: BlockCause, columns: EventColumns): void {
    const times = this.#times;
    const senders = this.#senders;
    const { start, end, templates } = columns;
    const verdicts = this.#filter?.(columns) ?? this.#verdicts.fill(PASSES, start, end);
    this.source.readTimes(columns, cause, times);
    senders?.read(block, cause);
    for (let row = start; row < end; row++) {
      const needsRow = !templates[row] || Number.isNaN(times[row]) || (verdicts[row] === PASSES && !this.tally);
      if (needsRow) verdicts[row] = UNSURE;
    }
    this.#inspected = { block, cause, columns, times, verdicts, known: this.#known, senders };
    this.tally?.inspect(this.#inspected);
  }

  /** Takes the rows from this one on, and returns the first that must be pushed. */
  take(from: number): number {
    const inspected = this.#inspected;
    const { verdicts, columns } = inspected;
    let to = from;
    let failed = 0;
    for (; to < columns.end && verdicts[to]! < UNSURE; to++) if (verdicts[to] === FAILS) failed++;
    if (to === from) return to;
    this.source.acceptAll(inspected, from, to);
    this.reader.counters.in += to - from;
    this.reader.counters.filtered += failed;
    this.tally?.addAll(inspected, from, to);
    return to;
  }
}
