// A query that a data set's summaries or last rows can answer is given those in place of all its rows.
import { transform } from './apply-sql.js';
import type { Transformation } from './apply.js';
import { Parameters } from './expression-sql.js';
import type { Expression } from './expression.js';
import { finest, GRAINS, Grains, nameIn, type Grain } from './grain.js';
import type { History, Relation } from './model.js';
import { SummaryGrouping } from './summary-grouping.js';
import { asBound, type Bound } from './summary-ranges.js';

const applyTo = (relation: Relation, steps: readonly Transformation[], parameters: Parameters) =>
  steps.reduce((last, step) => transform(last, step, parameters), relation);

const isGrouping = ({ kind }: Transformation) => kind === 'groupby' || kind === 'topcount';

export function transformAll(set: Relation, steps: readonly Transformation[], parameters: Parameters): Relation {
  const place = steps.findIndex(isGrouping);
  const step = steps[place];
  const { history } = set;
  if (!history || !step) return applyTo(set, steps, parameters);
  const before = steps.slice(0, place);
  const after = steps.slice(place + 1);
  // A query with a fault is refused in terms of the rows, which are what its user knows.
  applyTo(set, steps, new Parameters(parameters.zone.name));

  const grains = new Grains(history, parameters.zone.name);
  const { grain, bounds } = needsOf(before, grains);
  if (asksForLastRows(step, history) && grain <= GRAINS.series && bounds.length === 0) {
    const lastRows = { ...set, from: history.lastRows, key: history.series, usualOrder: undefined };
    return applyTo(lastRows, [...before, ...after], parameters);
  }
  if (step.kind === 'groupby' && history.summaries) {
    const grouping = new SummaryGrouping(history, history.summaries, step, grains);
    const needed = finest([grain, grouping.grain]);
    if (needed < GRAINS.row) {
      const parts = applyTo(grouping.source(needed, bounds, parameters), before, parameters);
      return applyTo(grouping.apply(parts, parameters), after, parameters);
    }
  }
  return applyTo(set, steps, parameters);
}

/** Gives one row, whose only field is the number of rows that these steps leave. */
export function countAll(set: Relation, steps: readonly Transformation[], parameters: Parameters): Relation {
  const count: Transformation = { kind: 'groupby', names: [], aggregates: [{ method: '$count', alias: 'Count' }] };
  const countsGoneRows = set.history?.summaries?.outliveRows && !steps.some(isGrouping);
  return transformAll(countsGoneRows ? { ...set, history: undefined } : set, [...steps, count], parameters);
}

const conjuncts = (test: Expression): Expression[] =>
  test.kind === 'binary' && test.operator === 'and' ? [...conjuncts(test.left), ...conjuncts(test.right)] : [test];

/** Gives the bounds that these steps set on the time, and the grain of all else in them. */
function needsOf(steps: readonly Transformation[], grains: Grains): { grain: Grain; bounds: Bound[] } {
  const found: Grain[] = [];
  const bounds: Bound[] = [];
  for (const step of steps) {
    for (const { alias, value } of step.kind === 'compute' ? step.values : []) {
      grains.define(alias, value);
      found.push(grains.ofName(alias));
    }
    for (const test of step.kind === 'filter' ? conjuncts(step.test) : []) {
      const bound = asBound(test, grains);
      if (bound) bounds.push(bound);
      else found.push(grains.of(test));
      grains.assume(test);
    }
  }
  return { grain: finest(found), bounds };
}

const asksForLastRows = (step: Transformation, { series, time }: History) =>
  step.kind === 'topcount' &&
  step.count === 1 &&
  nameIn(step.value) === time.name &&
  step.names.length === series.length &&
  series.every(({ name }) => step.names.includes(name));
