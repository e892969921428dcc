import { binary, type Evaluate } from '../rows/evaluate.js';
import type { Expression, ExpressionOf } from '../syntax/tree.js';
import { toDateTime, toText } from '../values/convert.js';
import { DataError } from '../values/data-error.js';
import { zoneNamed } from '../values/zones.js';
import type { Context } from './context.js';

/** Compiles AT TIME ZONE. Text that states no offset is read in that zone, and not in the job's. */
export function inZone(
  { operand, zone: named, span }: ExpressionOf<'inZone'>,
  context: Context,
  compile: (operand: Expression) => Evaluate,
): Evaluate {
  const { query } = context;
  query.note('extension', span, "AT TIME ZONE is not in Azure's reference.");
  try {
    if (named.kind === 'literal' && named.value !== null)
      context.usesZone({ text: zoneNamed(toText(named.value)).name, span: named.span });
  } catch (error) {
    throw error instanceof DataError ? query.error(named.span, error.message) : error;
  }
  return binary(compile(operand), compile(named), (time, name, rows, row) => {
    const zone = zoneNamed(toText(name));
    return toDateTime(time, rows.localeAt(row, { zone })).inZone(zone);
  });
}
