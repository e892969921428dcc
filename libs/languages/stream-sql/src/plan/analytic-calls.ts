import { itemAt } from '#core/base';
import { changePoint, spikeAndDip } from '../functions/anomaly.js';
import type { AnalyticCall, History } from '../operators/analytic.js';
import type { Evaluate } from '../run/row.js';
import { contains, type Call, type Expression } from '../syntax/tree.js';
import { toDouble } from '../values/convert.js';
import { float, type Value } from '../values/value.js';
import { aggregateOf, isAggregate, valueOrRow } from './aggregate-calls.js';
import { assertArity, durationOf, lengthOf, numberOf, textOf } from './arguments.js';
import { ANALYTIC_NAMES } from './calls.js';
import type { Compiler } from './expressions.js';
import type { Sources } from './sources.js';
import { gridOf } from './window-calls.js';

type Behaviour = Omit<AnalyticCall, 'slot' | 'keys' | 'when'>;

const NAMES = new Set(ANALYTIC_NAMES.toLowerCase().split(' '));
const MODES = ['spikes', 'dips', 'spikesanddips'] as const;
const MOST_LAG = 100_000;
const MOST_HISTORY = 10_000;

export const isAnalytic = (expression: Expression): boolean =>
  expression.kind === 'call' &&
  (NAMES.has(expression.name) || (isAggregate(expression) && Boolean(expression.over?.limit)));

export function behaviourOf(call: Call, compiler: Compiler, sources: Sources): Behaviour {
  const { query } = compiler.context;
  const { name, written, over } = call;
  if (!isAggregate(call) && over?.orderBy.length)
    throw query.error(written.span, `${written.text} takes no ORDER BY. Rows come in the order of their times.`);
  if (name === 'isfirst') return firstOfInterval(call, compiler);
  if (!over?.limit) throw query.error(written.span, `${written.text} needs OVER (LIMIT DURATION(unit, size)).`);
  const length = durationOf(query, over.limit);
  if (name === 'lag' || name === 'last')
    return { length, isStale: (time, now) => now - time > length, ...earlierValue(call, compiler, sources) };

  const moving = { length, isStale: (time: number, now: number) => now - time >= length };
  if (!isAggregate(call)) return { ...moving, ...anomaly(call, compiler) };
  const aggregate = aggregateOf(call, compiler, sources);
  return {
    ...moving,
    aggregate,
    keeps: Infinity,
    evaluate(row, around, history, qualifies) {
      if (qualifies) history.add(row.time, aggregate.partialOf(row, around));
      return history.aggregate(row, around);
    },
  };
}

function earlierValue(call: Call, compiler: Compiler, sources: Sources): Pick<Behaviour, 'keeps' | 'evaluate'> {
  const { query } = compiler.context;
  const isLag = call.name === 'lag';
  assertArity(query, call, 1, isLag ? 3 : 2);
  const [first, second, third] = call.operands as [Expression, Expression?, Expression?];
  if (isLag && contains(first, (part) => isAnalytic(part) || (part.kind === 'call' && part.name.startsWith('udf.'))))
    query.note('extension', first.span, 'An analytic or JavaScript function stands inside LAG.');
  const input = valueOrRow(first, compiler, sources);
  const keeps = isLag && second ? numberOf(query, second, 1, MOST_LAG) : 1;
  const given = isLag ? third : second;
  const otherwise: Evaluate = given ? compiler.compile(given) : () => null;
  return {
    keeps,
    evaluate(row, around, history, qualifies) {
      const own = qualifies ? input(row, around) : undefined;
      const { entries } = history;
      const earlier = entries.length === keeps ? (entries.first?.item.kept as Value) : undefined;
      const found = isLag || own === undefined ? earlier : own;
      const result = found === undefined ? otherwise(row, around) : found;
      if (own !== undefined) history.add(row.time, own);
      return result;
    },
  };
}

function firstOfInterval(call: Call, { context }: Compiler): Behaviour {
  assertArity(context.query, call, 2);
  if (call.over?.limit) throw context.query.error(call.over.limit.span, 'ISFIRST takes no LIMIT DURATION.');
  const length = lengthOf(context.query, itemAt(call.operands, 0), itemAt(call.operands, 1));
  const ends = gridOf(context, length);
  return {
    length,
    keeps: 1,
    isStale: (time, now) => ends.ceil(time) < now,
    evaluate(row, _, history, qualifies) {
      const isFirst = qualifies && history.entries.length === 0;
      if (isFirst) history.add(row.time, null);
      return +isFirst;
    },
  };
}

function anomaly(call: Call, compiler: Compiler): Pick<Behaviour, 'keeps' | 'evaluate'> {
  const { query } = compiler.context;
  const isSpike = call.name.endsWith('spikeanddip');
  assertArity(query, call, isSpike ? 4 : 3);
  const [operand, confidence, size, writtenMode] = call.operands as [Expression, Expression, Expression, Expression?];
  const input = compiler.compile(operand);
  const options = {
    confidence: numberOf(query, confidence, 1, 100, 'number'),
    historySize: numberOf(query, size, 2, MOST_HISTORY),
  };
  const mode = writtenMode && MODES.find((known) => known === textOf(query, writtenMode).toLowerCase());
  if (writtenMode && !mode) throw query.error(writtenMode.span, `Expected one of '${MODES.join("', '")}'.`);

  const judge = (history: History, value: number) => {
    const earlier = history.entries.toArray().map(({ item }) => item.kept as { value: number; memo: number });
    if (!mode) return changePoint(earlier, value, options);
    return {
      ...spikeAndDip(
        earlier.map(({ value }) => value),
        value,
        { ...options, mode },
      ),
      memo: 0,
    };
  };
  return {
    keeps: options.historySize,
    evaluate(row, around, history, qualifies) {
      const reading = qualifies ? input(row, around) : null;
      if (reading === null) return null;
      const value = toDouble(reading);
      const { isAnomaly, score, memo } = judge(history, value);
      const verdict = new Map<string, Value>().set('IsAnomaly', +isAnomaly).set('Score', float(score));
      history.add(row.time, { value, memo });
      return verdict;
    },
  };
}
