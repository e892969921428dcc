import { itemAt } from '#core/base';
import { suggestion } from '#languages/syntax';
import { SCALAR_FUNCTIONS } from '../functions/index.js';
import type { CallContext } from '../javascript/user-functions.js';
import { evaluateAll, localesOf, sandboxOf, type Evaluate, type Row, type Surroundings } from '../run/row.js';
import { encode } from '../state/codec.js';
import type { Call, Expression } from '../syntax/tree.js';
import { toText } from '../values/convert.js';
import { DataError } from '../values/data-error.js';
import type { Value } from '../values/value.js';
import { assertArity, datePartOf } from './arguments.js';
import type { Context } from './context.js';

const named = (names: string, where: string) => names.split(' ').map((name) => [name, where] as const);

export const AGGREGATE_NAMES =
  'COUNT SUM AVG MIN MAX STDEV STDEVP VAR VARP PERCENTILE_CONT PERCENTILE_DISC Collect TopOne CollectTop';
export const ANALYTIC_NAMES = 'LAG LAST ISFIRST AnomalyDetection_SpikeAndDip AnomalyDetection_ChangePoint';

/** These are functions that a scope gives meaning to, with where each belongs. */
const PLACED = [
  ...named(
    `${AGGREGATE_NAMES} COUNT_BIG`,
    'in SELECT or HAVING with a GROUP BY and a window, or before OVER (LIMIT DURATION(…)). Aggregates do not nest',
  ),
  ...named(
    ANALYTIC_NAMES,
    'where single rows are read: not in TIMESTAMP BY or MATCH_RECOGNIZE, and after GROUP BY only inside an aggregate',
  ),
  ...named('TumblingWindow HoppingWindow SlidingWindow SessionWindow Windows', 'directly in GROUP BY'),
  ...named('GetArrayElements GetRecordProperties', 'after CROSS APPLY or OUTER APPLY'),
  ...named('GetMetadataPropertyValue', 'in a step that reads an input'),
];
const LACKING = new Map([
  ...named('getdate getutcdate now sysdatetime', 'A replay must give the same rows. Use System.Timestamp().'),
  ...named('log log10 sin cos tan atan atan2 rand newid json_modify', 'Write it as a JavaScript function.'),
  ...named('convert', 'Use CAST.'),
  ...named('iif', 'Use CASE.'),
  ...named('lead row_number rank dense_rank', 'Use LAG, or CollectTop in a window.'),
  ...named('anomalydetection', 'Use AnomalyDetection_SpikeAndDip or AnomalyDetection_ChangePoint.'),
]);

/** Gives a call's clock and chance. Its place in the query keeps two calls on one row apart. */
export const callContextOf = ({ span }: Call, { values, time, cause }: Row, { salt }: Surroundings): CallContext => ({
  timeMs: Math.floor(time / 1000),
  seed: () => encode([salt, span.start, time, cause.partition, cause.offset, cause.element, values]),
});

export function onlyResult([result = null]: readonly (Value | DataError)[]): Value {
  if (result instanceof DataError) throw result;
  return result;
}

export function compileCall(call: Call, context: Context, compile: (operand: Expression) => Evaluate): Evaluate {
  const { query, locale } = context;
  const { name, written, over, isDistinct } = call;
  const scalar = SCALAR_FUNCTIONS.get(name);
  if (!scalar && !['coalesce', 'regexmatch'].includes(name) && !name.startsWith('udf.'))
    throw query.error(written.span, whyUnknown(call));
  if (over ?? isDistinct) throw query.error(written.span, `${written.text} takes no ${over ? 'OVER' : 'DISTINCT'}.`);

  const skipped = scalar?.takesDatePart ? 1 : 0;
  if (scalar) assertArity(query, call, scalar.arity[0] + skipped, scalar.arity[1] + skipped);
  const operands = call.operands.slice(skipped).map(compile);
  if (scalar) {
    if (scalar.isOurs) query.note('extension', written.span, `${scalar.name} is not in Azure's reference.`);
    const localeOf = localesOf(locale);
    let site = { locale, part: skipped ? datePartOf(query, itemAt(call.operands, 0)) : 'day' } as const;
    return (row, around) => {
      const values = evaluateAll(operands, row, around);
      if (site.locale !== localeOf(row)) site = { ...site, locale: localeOf(row) };
      return !scalar.takesNull && values.includes(null) ? null : scalar.call(values, site);
    };
  }
  if (name === 'coalesce') {
    assertArity(query, call, 1, Infinity);
    return (row, around) =>
      operands.reduce<ReturnType<Evaluate>>((found, operand) => found ?? operand(row, around), null);
  }
  context.usesSandbox(call);
  if (name !== 'regexmatch')
    return (row, around) =>
      onlyResult(
        sandboxOf(around).call(name.slice('udf.'.length), [
          { values: evaluateAll(operands, row, around), context: callContextOf(call, row, around) },
        ]),
      );
  assertArity(query, call, 2);
  return (row, around) => {
    const [text = null, pattern = null] = evaluateAll(operands, row, around);
    if (text === null || pattern === null) return null;
    return onlyResult(sandboxOf(around).regexMatch([{ text: toText(text), pattern: toText(pattern) }]));
  };
}

function whyUnknown({ name, written }: Call): string {
  const [, where] =
    (name.startsWith('uda.') ? PLACED[0] : PLACED.find(([known]) => known.toLowerCase() === name)) ?? [];
  if (where) return `${written.text} belongs ${where}.`;
  if (LACKING.has(name)) return `${written.text} is not supported. ${LACKING.get(name)}`;
  const known = [
    ...PLACED.map(([name]) => name),
    ...[...SCALAR_FUNCTIONS.values()].map(({ name }) => name),
    'COALESCE',
    'REGEXMATCH',
    'CAST',
    'TRY_CAST',
  ];
  return `There is no function ${written.text}.${suggestion(name, known) || ` One of your own is called as udf.${written.text.split('.').at(-1)}(…).`}`;
}
