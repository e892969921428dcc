import { itemAt, must } from '#core/base';
import { Kind } from '#core/scanner';
import { suggestion } from '#languages/syntax';
import { SCALAR_FUNCTIONS } from '../functions/index.js';
import type { CallContext, UserFunctions } from '../javascript/user-functions.js';
import type { Column } from '../rows/column.js';
import { computed, evaluateAll, firstOf, NULLS, setKinds, where, type Evaluate } from '../rows/evaluate.js';
import { HEAD } from '../rows/heads.js';
import type { Rows, Selection } from '../rows/rows.js';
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
export const CARRIED_NAMES = 'TIME_IN_STATE TIME_WEIGHTED_AVG COUNTER_INCREASE';
export const ANALYTIC_NAMES = 'LAG LAST ISFIRST AnomalyDetection_SpikeAndDip AnomalyDetection_ChangePoint';

/** These are functions that a scope gives meaning to, with where each belongs. */
const PLACED = [
  ...named(
    `${AGGREGATE_NAMES} COUNT_BIG`,
    'in SELECT or HAVING with a GROUP BY and a window, or before OVER (LIMIT DURATION(…)). Aggregates do not nest',
  ),
  ...named(CARRIED_NAMES, 'in SELECT or HAVING with a GROUP BY and a window. Aggregates do not nest'),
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
export const callContextOf = ({ span }: Call, rows: Rows, row: number): CallContext => ({
  timeMs: Math.floor(rows.timeAt(row) / 1000),
  seed() {
    const place = [HEAD.time, HEAD.partition, HEAD.offset].map((field) => rows.head(row, field));
    return `${rows.around.salt} ${span.start} ${place.join()} ${rows.causeAt(row).element} ${encode(rows.describe(row))}`;
  },
});

/** Makes a call of each row that has not failed, and has the sandbox answer them all at once. */
export function callSandbox<Made>(
  out: Column,
  rows: Rows,
  selection: Selection,
  callOf: (row: number) => Made,
  answer: (functions: UserFunctions, calls: Made[]) => (Value | DataError)[],
): void {
  const calls: Made[] = [];
  const callers: number[] = [];
  for (const row of rows.unfailed(selection))
    rows.settle(row, out, () => (calls.push(callOf(row)), callers.push(row), null));
  if (calls.length === 0) return;
  const results = answer(must(rows.around.functions, 'a plan that needs a sandbox is run with one'), calls);
  callers.forEach((row, at) =>
    results[at] instanceof DataError ? rows.fail(row, results[at]) : out.set(row, results[at]),
  );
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
    const site = { locale, part: skipped ? datePartOf(query, itemAt(call.operands, 0)) : 'day' } as const;
    return onOperands(operands, scalar.takesNull, (out, rows, selection, valuesAt) => {
      const valueOf = (row: number) =>
        scalar.call(valuesAt(row), locale.zone ? { ...site, locale: rows.localeAt(row, locale) } : site);
      for (const row of selection) rows.settle(row, out, valueOf);
    });
  }
  if (name === 'coalesce') {
    assertArity(query, call, 1, Infinity);
    return firstOf(operands, NULLS);
  }
  context.usesSandbox(call);
  if (name !== 'regexmatch') {
    return onOperands(operands, true, (out, rows, selection, valuesAt) => {
      const callOf = (row: number) => ({ values: valuesAt(row), context: callContextOf(call, rows, row) });
      callSandbox(out, rows, selection, callOf, (functions, calls) => functions.call(name.slice('udf.'.length), calls));
    });
  }
  assertArity(query, call, 2);
  return onOperands(operands, false, (out, rows, selection, valuesAt) => {
    const callOf = (row: number) => {
      const [text = '', pattern = ''] = valuesAt(row).map((value) => toText(value ?? ''));
      return { text, pattern };
    };
    callSandbox(out, rows, selection, callOf, (functions, calls) => functions.regexMatch(calls));
  });
}

/** Unless it `takesNull`, a row with a NULL operand gives NULL and is left out of what `fill` gets. */
function onOperands(
  operands: readonly Evaluate[],
  takesNull: boolean | undefined,
  fill: (out: Column, rows: Rows, selection: Selection, valuesAt: (row: number) => Value[]) => void,
): Evaluate {
  return computed((out, rows, selection) => {
    const columns = evaluateAll(operands, rows, selection);
    const called = takesNull ? selection : columns.reduce((left, column) => where(column, left, ~NULLS), selection);
    setKinds(out, selection, Kind.null);
    fill(out, rows, called, (row) => columns.map((column) => column.valueAt(row)));
  });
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
