import { itemAt, must } from '#core/base';
import type { Call, Expression } from '../syntax/tree.js';
import { Grid, gridOf } from '../time/grid.js';
import type { Window } from '../windows/window.js';
import { assertArity, durationOf, lengthOf, textOf } from './arguments.js';
import type { Context } from './context.js';
import type { Compiler } from './expressions.js';

export interface PlannedWindow {
  readonly window: Window;
  readonly id: string | null;
  readonly written: Expression;
  /** This is the longest that it holds a row. */
  readonly reach: number;
  /** This is a session's own PARTITION BY. */
  readonly timelines?: readonly Expression[];
}

/** These are the lengths that each takes. The last may be left out if it is the offset. */
const PARAMETERS = new Map([
  ['tumbling', ['Duration', 'Offset']],
  ['hopping', ['Duration', 'Hop', 'Offset']],
  ['sliding', ['Duration']],
  ['session', ['Timeout', 'MaxDuration']],
]);
const MOST_WINDOWS_OF_ONE_ROW = 100_000;

const kindOf = ({ name }: Call) => name.replace(/window$/, '');

export const isWindow = (expression: Expression): expression is Call =>
  expression.kind === 'call' && (PARAMETERS.has(kindOf(expression)) || expression.name === 'windows');

export const snapshot = (written: Expression): PlannedWindow => ({
  window: { kind: 'tumbling', ends: new Grid(1) },
  id: null,
  written,
  reach: 0,
});

export function windowsOf(call: Call, compiler: Compiler, partitionBy: readonly Expression[]): PlannedWindow[] {
  const { query } = compiler.context;
  const plan = (written: Expression, id: string | null) => {
    if (written.kind === 'timestamp') return { ...snapshot(written), id };
    if (!isWindow(written) || written.name === 'windows')
      throw query.error(written.span, 'Expected a window such as TumblingWindow(minute, 1).');
    return { ...windowOf(written, compiler, partitionBy), id, written };
  };
  if (call.name !== 'windows') return [plan(call, null)];
  assertArity(query, call, 1, Infinity);
  const windows = call.operands.map((operand) => {
    if (operand.kind !== 'call' || operand.name !== 'window') return plan(operand, null);
    assertArity(query, operand, 2);
    return plan(itemAt(operand.operands, 1), textOf(query, itemAt(operand.operands, 0)));
  });
  const ids = new Set(windows.map(({ id }) => id?.toLowerCase()));
  if (ids.has(undefined) ? ids.size > 1 : ids.size < windows.length)
    throw query.error(call.written.span, 'Give each window an id of its own, or none of them.');
  return windows;
}

function lengthsOf(call: Call, { query }: Context): number[] {
  const names = must(PARAMETERS.get(kindOf(call)), 'the call is a window');
  const isNamed = call.operands[0]?.kind === 'call';
  const before = isNamed ? 0 : 1;
  assertArity(query, call, before + names.filter((name) => name !== 'Offset').length, before + names.length);
  return call.operands
    .slice(before)
    .map((operand, at) =>
      isNamed
        ? durationOf(query, operand, names[at])
        : lengthOf(query, itemAt(call.operands, 0), operand, { isSigned: names[at] === 'Offset' }),
    );
}

const greatestDivisor = (a: number, b: number): number => (b === 0 ? a : greatestDivisor(b, a % b));

function windowOf(
  call: Call,
  compiler: Compiler,
  partitionBy: readonly Expression[],
): Omit<PlannedWindow, 'id' | 'written'> {
  const { context } = compiler;
  const kind = kindOf(call);
  const [size = 0, second = 0, third = 0] = lengthsOf(call, context);
  const refuse = (problem: string) => context.query.error(call.written.span, problem);
  if (call.over && kind !== 'session') throw refuse('Only a session window takes OVER.');
  if (kind === 'tumbling') {
    const ends = gridOf(size, second, context.locale.zone);
    return { window: { kind, ends }, reach: ends.longestOf(size) };
  }
  if (kind === 'sliding') return { window: { kind, size }, reach: size };
  if (kind === 'hopping') {
    if (size / second > MOST_WINDOWS_OF_ONE_ROW)
      throw refuse(`One event would be in over ${MOST_WINDOWS_OF_ONE_ROW} windows. Make the hop longer.`);
    const ends = gridOf(second, third, context.locale.zone);
    const panes = ends.divided(greatestDivisor(size, second));
    return { window: { kind, size, ends, panes }, reach: ends.longestOf(size) };
  }
  const timelines = [...partitionBy, ...(call.over?.partitionBy ?? [])];
  const over = timelines.map(compiler.compile);
  return {
    window: { kind: 'session', timeout: size, longest: second, checks: new Grid(second), over },
    reach: 2 * second,
    timelines,
  };
}
