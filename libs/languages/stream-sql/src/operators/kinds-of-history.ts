import { Kind } from '#core/scanner';
import { Rolling } from '../aggregates/rolling.js';
import { partialsOfFormat2 } from '../format-2/values.js';
import { columnOf, isNull, type Column } from '../rows/column.js';
import { firstOf, MISSING } from '../rows/evaluate.js';
import type { Rows, Selection } from '../rows/rows.js';
import { scratch } from '../rows/scratch.js';
import { readCell, writeCell } from '../rows/stored-cells.js';
import { Writer, type Reader } from '../rows/writer.js';
import type { Stage } from '../run/stage.js';
import { Queues } from '../state/queues.js';
import type { Value } from '../values/value.js';
import { Histories, HISTORY_FIELD, type AnalyticCall, type Reading, type Recall } from './histories.js';

type RecallOf<Name> = Recall & { kind: Name };

const passing = new Writer();

export function historiesFor(call: AnalyticCall, stage: Stage): Histories {
  const { recall } = call;
  if (recall.kind === 'aggregate') return new Aggregated(call, recall, stage);
  if (recall.kind === 'anomaly') return new Readings(call, recall, stage);
  if (recall.kind === 'first') return new Firsts(call, stage, 2);
  return recall.offset === 1 ? new LastValues(call, recall, stage) : new LaggedValues(call, recall, stage);
}

const HAS_ROW = HISTORY_FIELD;
const ROW_TIME = HISTORY_FIELD + 1;

/** ISFIRST remembers only when its interval's first row came. */
class Firsts extends Histories {
  adopt(id: number, time: number): void {
    this.keyed.table.set(id, HAS_ROW, 1);
    this.keyed.table.set(id, ROW_TIME, time);
  }

  protected expire(id: number, now: number): void {
    const { table } = this.keyed;
    if (this.call.isStale(table.get(id, ROW_TIME), now)) table.set(id, HAS_ROW, 0);
  }

  protected step(id: number, rows: Rows, row: number, input: Column | undefined, out: Column): void {
    const isFirst = input !== undefined && this.keyed.table.get(id, HAS_ROW) === 0;
    if (isFirst) this.adopt(id, rows.timeAt(row));
    out.set(row, +isFirst);
  }
}

/** LAG and LAST leave a result missing where there is no such row, and the default then stands in. */
abstract class EarlierValues extends Histories {
  constructor(
    call: AnalyticCall,
    protected readonly recall: RecallOf<'lag' | 'last'>,
    stage: Stage,
  ) {
    super(call, stage, 2);
  }

  adopt(id: number, time: number, kept: unknown): void {
    this.add(id, time, columnOf(kept as Value), 0);
  }

  protected step(id: number, rows: Rows, row: number, input: Column | undefined, out: Column): void {
    const own = this.recall.kind === 'last' ? input : undefined;
    const earlier = own ? undefined : this.earliest(id);
    if (own) out.copy(row, own, row);
    else if (earlier) readCell(earlier, out, row);
    if (!own && !earlier) out.kinds[row] = Kind.missing;
    else if (isNull(out.kinds[row]!)) out.kinds[row] = Kind.null;
    if (input) this.add(id, rows.timeAt(row), input, row);
  }

  protected override complete(results: Column, rows: Rows, selection: Selection): Column {
    return firstOf([() => results, this.recall.otherwise], MISSING)(rows, selection);
  }

  /** Gives the cell that lies as many rows back as the call asks. */
  protected abstract earliest(id: number): Reader | undefined;

  protected abstract add(id: number, time: number, input: Column, row: number): void;
}

/** One value takes the place of the last, so history costs nothing for the rows that it no longer has. */
class LastValues extends EarlierValues {
  protected expire(id: number, now: number): void {
    const { table } = this.keyed;
    if (this.call.isStale(table.get(id, ROW_TIME), now)) table.set(id, HAS_ROW, 0);
  }

  protected earliest(id: number): Reader | undefined {
    const { table } = this.keyed;
    return table.get(id, HAS_ROW) === 1 ? table.readValue(id, scratch.bytes) : undefined;
  }

  protected add(id: number, time: number, input: Column, row: number): void {
    const { table } = this.keyed;
    table.set(id, HAS_ROW, 1);
    table.set(id, ROW_TIME, time);
    writeCell(input, row, passing.clear());
    table.setValue(id, passing);
  }
}

class LaggedValues extends EarlierValues {
  readonly #queues = new Queues(this.stage.run.state.log(this.stage.nameOf(`call${this.call.slot}`)));

  protected expire(id: number, now: number): void {
    const queues = this.#queues;
    while (queues.count(id) > 0 && this.call.isStale(queues.timeOf(queues.first(id)), now))
      queues.log.remove(queues.shift(id));
  }

  protected earliest(id: number): Reader | undefined {
    const queues = this.#queues;
    return queues.count(id) === this.recall.offset ? queues.read(queues.first(id), scratch.bytes) : undefined;
  }

  protected add(id: number, time: number, input: Column, row: number): void {
    const queues = this.#queues;
    writeCell(input, row, queues.newEntry(time));
    queues.push(id);
    if (queues.count(id) > this.recall.offset) queues.log.remove(queues.shift(id));
  }
}

class Aggregated extends Histories {
  readonly #rolling: Rolling;

  constructor(
    call: AnalyticCall,
    private readonly recall: RecallOf<'aggregate'>,
    stage: Stage,
  ) {
    const aggregates = [recall.aggregate];
    super(call, stage, Rolling.widthFor(aggregates));
    this.#rolling = new Rolling(this.keyed, HISTORY_FIELD, `call${call.slot}`, aggregates, true);
  }

  adopt(id: number, time: number, kept: unknown): void {
    const { inputs, totals } = partialsOfFormat2([this.recall.aggregate], [kept]);
    this.#rolling.enterRow(id, time, inputs, 0, totals);
  }

  protected expire(id: number, now: number): void {
    const rolling = this.#rolling;
    while (rolling.oldest(id) < Infinity && this.call.isStale(rolling.oldest(id), now)) rolling.leave(id);
  }

  protected step(id: number, rows: Rows, row: number, input: Column | undefined, out: Column): void {
    if (input) this.#rolling.enterRow(id, rows.timeAt(row), [input], row);
    this.#rolling.finish(id, [out], rows, row);
  }

  protected override complete(results: Column, rows: Rows, selection: Selection): Column {
    const { aggregate } = this.recall;
    return aggregate.kind === 'list' && aggregate.complete ? aggregate.complete(results, rows, selection) : results;
  }
}

/** An anomaly function goes through its whole history for each row, so it keeps that as one object. */
class Readings extends Histories {
  constructor(
    call: AnalyticCall,
    private readonly recall: RecallOf<'anomaly'>,
    stage: Stage,
  ) {
    super(call, stage, 0);
  }

  adopt(id: number, time: number, kept: unknown): void {
    const { value, memo } = kept as { value: number; memo: number };
    this.keyed.table.setObject(id, [...this.#of(id), [time, value, memo]].slice(-this.recall.historySize));
  }

  protected expire(id: number, now: number): void {
    const readings = this.#of(id);
    const fresh = readings.findIndex(([time]) => !this.call.isStale(time, now));
    if (fresh !== 0 && readings.length > 0) this.keyed.table.setObject(id, fresh < 0 ? [] : readings.slice(fresh));
  }

  protected step(id: number, rows: Rows, row: number, input: Column | undefined, out: Column): void {
    if (!input || isNull(input.kinds[row]!)) return out.set(row, null);
    const value = input.numbers[row]!;
    rows.settle(row, out, () => {
      const { verdict, memo } = this.recall.judge(this.#of(id), value);
      this.adopt(id, rows.timeAt(row), { value, memo });
      return verdict;
    });
  }

  #of(id: number): readonly Reading[] {
    return (this.keyed.table.objectOf(id) ?? []) as Reading[];
  }
}
