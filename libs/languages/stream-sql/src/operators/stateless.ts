import { picksOf, testOf } from '../columns/forms-of-expressions.js';
import { isSameCause, withValues, type Cause, type Evaluate } from '../run/row.js';
import type { Operator, Stage } from '../run/stage.js';
import { expected } from '../values/convert.js';
import { DataError } from '../values/data-error.js';
import { isRecord } from '../values/record.js';
import { isArray, type SqlRecord, type Value } from '../values/value.js';

export interface FilterSpec {
  readonly kind: 'filter';
  readonly condition: Evaluate;
}

export const filter = ({ condition }: FilterSpec, stage: Stage): Operator => ({
  test: testOf(condition),
  accept(row) {
    if (condition(row, stage.run) === true) stage.send(row);
    else stage.counters.filtered++;
  },
});

/** This ends a step. */
export interface ProjectSpec {
  readonly kind: 'project';
  readonly record: Evaluate;
  readonly output: string | undefined;
}

export const project = ({ record, output }: ProjectSpec, stage: Stage): Operator => ({
  picks: output === undefined ? picksOf(record) : undefined,
  accept(row) {
    const projected = { values: [record(row, stage.run)], time: row.time, cause: row.cause };
    if (output !== undefined) stage.run.sink.write(output, projected.values[0] as SqlRecord, projected);
    stage.counters.out++;
    stage.send(projected);
  },
});

export interface ApplySpec {
  readonly kind: 'apply';
  readonly over: 'elements' | 'properties';
  readonly operand: Evaluate;
  readonly isOuter: boolean;
  readonly slot: number;
}

export const APPLIED_COLUMNS = {
  elements: ['ArrayIndex', 'ArrayValue'],
  properties: ['PropertyName', 'PropertyValue'],
} as const;

/** Several APPLYs multiply. */
const ROWS_OF_ONE_EVENT = 200_000;

export function apply({ over, operand, isOuter, slot }: ApplySpec, stage: Stage): Operator {
  const [keyName, valueName] = APPLIED_COLUMNS[over];
  let last: { cause?: Cause; rows: number } = { rows: 0 };
  return {
    accept(row) {
      const whole = operand(row, stage.run);
      if (whole !== null && !(over === 'elements' ? isArray(whole) : isRecord(whole)))
        throw expected(over === 'elements' ? 'an array' : 'a record', whole);
      const members = (whole ?? []) as readonly Value[] | SqlRecord;
      const size = isArray(members) ? members.length : members.size;
      last = { cause: row.cause, rows: size + (last.cause && isSameCause(last.cause, row.cause) ? last.rows : 0) };
      if (last.rows > ROWS_OF_ONE_EVENT)
        throw new DataError(`APPLY makes over ${ROWS_OF_ONE_EVENT} rows of one event.`);

      const send = (added: Value) => stage.send({ ...row, values: withValues(row.values, slot, added) });
      for (const [key, value] of members.entries())
        send(new Map<string, Value>().set(keyName, key).set(valueName, value));
      if (size > 0) return;
      if (isOuter) send(null);
      else stage.counters.filtered++;
    },
  };
}
