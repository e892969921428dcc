import { aggregateSql, group } from './apply-sql.js';
import type { Aggregate, Grouping } from './apply.js';
import type { Parameters } from './expression-sql.js';
import { finest, GRAINS, nameIn, type Grain, type Grains } from './grain.js';
import { lastSql } from './last.js';
import {
  fieldNamed,
  summaryColumn,
  type History,
  type Relation,
  type RowField,
  type Summaries,
  type SummaryPart,
} from './model.js';
import type { Typed } from './operators.js';
import { summariesWithin, type Bound } from './summary-ranges.js';

/** This makes an aggregate of rows from these columns of their summaries. */
interface Merge {
  readonly columns: readonly string[];
  readonly sql: (...columns: string[]) => string;
  readonly type: Typed['type'];
}

const totalOf = (column: string): Merge => ({
  columns: [column],
  sql: (count) => `coalesce(sum(${count}), 0)`,
  type: 'Long',
});

/** No name in a query has a space. */
const hiddenName = (column: string) => ` ${column}`;

/** This is a `groupby` that reads summaries in place of rows. */
export class SummaryGrouping {
  /** It is that of rows if summaries cannot answer. */
  readonly grain: Grain;
  readonly #merges = new Map<Aggregate, Merge>();

  constructor(
    private readonly history: History,
    private readonly summaries: Summaries,
    private readonly step: Grouping,
    grains: Grains,
  ) {
    const needs = step.names.map((name) => grains.ofName(name));
    const isBySeries = history.series.every(
      ({ name }) => step.names.includes(name) || grains.ofName(name) === GRAINS.none,
    );
    for (const aggregate of step.aggregates) {
      // The summaries of several series do not say which had the last value, if one's last row has none.
      const merge = aggregate.method === 'last' && !isBySeries ? undefined : this.#mergeOf(aggregate, grains);
      if (merge) this.#merges.set(aggregate, merge);
      // These do not depend on how many rows have each value.
      else if (aggregate.method === 'min' || aggregate.method === 'max' || aggregate.method === 'countdistinct')
        needs.push(grains.of(aggregate.operand));
      else needs.push(GRAINS.row);
    }
    this.grain = finest(needs);
  }

  /** Its time is the start of each summary's period. */
  source(grain: Grain, bounds: readonly Bound[], parameters: Parameters): Relation {
    const { series, time } = this.history;
    const merged = new Set([...this.#merges.values()].flatMap(({ columns }) => columns));
    const hidden = [...merged].map((sql): RowField => ({
      name: hiddenName(sql),
      sql,
      dataType: 'Decimal',
      array: false,
    }));
    const fields = [...series, { ...time, sql: '_period' }, ...hidden];
    const columns = fields.map(({ sql }) => sql);
    return { from: summariesWithin(this.summaries, { columns, grain, bounds }, parameters), fields, key: [] };
  }

  apply(parts: Relation, parameters: Parameters): Relation {
    return group(parts, this.step, (aggregate) => {
      const merge = this.#merges.get(aggregate);
      if (!merge) return aggregateSql(aggregate, parts, parameters);
      const columns = merge.columns.map((column) => fieldNamed(hiddenName(column), parts.fields).sql);
      return { sql: merge.sql(...columns), type: merge.type };
    });
  }

  #mergeOf(aggregate: Aggregate, grains: Grains): Merge | undefined {
    if (aggregate.method === '$count') return totalOf('_rows');
    const { method, operand } = aggregate;
    if (method === 'max' && grains.isTime(operand))
      return { columns: ['_last_time'], sql: (time) => `max(${time})`, type: 'DateTime' };
    const measure = this.summaries.measures.find(({ name }) => name === nameIn(operand));
    if (!measure || method === 'countdistinct') return undefined;

    const of = (part: SummaryPart) => summaryColumn(measure, part);
    const isTruth = measure.dataType === 'Boolean';
    switch (method) {
      case 'count':
        return totalOf(of('count'));
      case 'average':
        return {
          columns: [of('sum'), of('count')],
          sql: (sum, count) => `(sum(${sum}) / sum(${count}))`,
          type: 'Decimal',
        };
      case 'last': {
        const sql = (value: string, time: string, id: string) =>
          `(${lastSql(value, time, id, 'Decimal')}${isTruth ? ' = 1' : ''})`;
        return { columns: [of('last'), '_last_time', '_id'], sql, type: measure.dataType as Typed['type'] };
      }
      default: {
        const type = method === 'sum' ? 'Decimal' : isTruth ? 'Integer' : (measure.dataType as Typed['type']);
        return { columns: [of(method)], sql: (part) => `${method}(${part})`, type };
      }
    }
  }
}
