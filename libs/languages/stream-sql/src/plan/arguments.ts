import { itemAt, must, plural } from '#core/base';
import { suggestion, type QueryText } from '#languages/syntax';
import { wordOf, type Call, type Expression } from '../syntax/tree.js';
import { DATE_PART_NAMES, datePartNamed, DAY, UNIT_LENGTHS, type DatePart } from '../values/units.js';
import { doubleOf, isNumeric } from '../values/value.js';

export const LONGEST_WINDOW = 7 * DAY;

export function assertArity(query: QueryText, { operands, written }: Call, least: number, most = least): void {
  if (operands.length >= least && operands.length <= most) return;
  const range = least === most ? '' : most === Infinity ? 'at least ' : `${least} to `;
  const wanted = range + plural(most === Infinity ? least : most, 'argument');
  throw query.error(written.span, `${written.text} takes ${wanted}, not ${operands.length}.`);
}

export function numberOf(
  query: QueryText,
  written: Expression,
  least: number,
  most: number,
  kind = 'whole number',
): number {
  const value = written.kind === 'literal' && isNumeric(written.value) ? doubleOf(written.value) : NaN;
  if (value >= least && value <= most && (kind === 'number' || Number.isInteger(value))) return value;
  throw query.error(written.span, `Expected a ${kind} from ${least} to ${most}, written out.`);
}

export function textOf(query: QueryText, written: Expression): string {
  if (written.kind === 'literal' && typeof written.value === 'string') return written.value;
  if (written.kind === 'path' && written.isQuoted) return itemAt(written.names, 0);
  throw query.error(written.span, 'Expected text in quotes.');
}

export function datePartOf(
  query: QueryText,
  written: Expression,
  known: readonly DatePart[] = DATE_PART_NAMES,
): DatePart {
  const word = wordOf(written) ?? query.of(written.span).replaceAll("'", '');
  const part = wordOf(written) && datePartNamed(word);
  if (part && known.includes(part)) return part;
  throw query.error(
    written.span,
    `Expected one of the words ${known.join(', ')}.${part ? '' : suggestion(word, known)}`,
  );
}

export const unitOf = (query: QueryText, written: Expression): number =>
  must(UNIT_LENGTHS[datePartOf(query, written, Object.keys(UNIT_LENGTHS) as DatePart[])], 'a unit has a length');

/** Gives the length in microseconds. */
export function lengthOf(
  query: QueryText,
  unit: Expression,
  count: Expression,
  { isSigned = false, longest = LONGEST_WINDOW } = {},
): number {
  const length = unitOf(query, unit);
  const most = longest / length;
  if (count.kind === 'literal' && isNumeric(count.value) && doubleOf(count.value) > most)
    throw query.error(count.span, `A window or duration is at most ${longest / DAY} days long.`);
  return length * numberOf(query, count, isSigned ? -most : 1, most);
}

/** Reads a call such as `Duration(minute, 5)`. */
export function durationOf(query: QueryText, written: Expression, name = 'Duration', longest = LONGEST_WINDOW): number {
  if (written.kind !== 'call' || written.name !== name.toLowerCase())
    throw query.error(written.span, `Expected ${name}(unit, size).`);
  assertArity(query, written, 2);
  return lengthOf(query, itemAt(written.operands, 0), itemAt(written.operands, 1), {
    isSigned: name === 'Offset',
    longest,
  });
}
