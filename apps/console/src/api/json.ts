import { isSafeNumber, LosslessNumber, parse, stringify } from 'lossless-json';

/** A number that a double would change keeps its digits. */
export const parseJson = (text: string): unknown =>
  parse(text, undefined, {
    parseNumber: (digits) => (isSafeNumber(digits) ? Number(digits) : new LosslessNumber(digits)),
    onDuplicateKey: ({ newValue }) => newValue,
  });

export const jsonOf = (value: unknown, indent?: number): string => stringify(value, undefined, indent) ?? '';

/** Gives any value as text, with every digit of its numbers. */
export const textOf = (value: unknown, indent?: number): string =>
  typeof value === 'string' ? value : jsonOf(value, indent);

export const isNumeric = (value: unknown): value is number | LosslessNumber =>
  typeof value === 'number' || value instanceof LosslessNumber;

export const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value) && !isNumeric(value);

/** Lists the values in a document that are no objects, by their dotted paths. */
export const leavesOf = (value: unknown, path = ''): [path: string, value: unknown][] =>
  isRecord(value)
    ? Object.entries(value).flatMap(([name, member]) => leavesOf(member, path ? `${path}.${name}` : name))
    : [[path, value]];

/** Parses what a person typed, with an error that says in which field. */
export function typedJson(text: string, what: string): unknown {
  try {
    return parseJson(text);
  } catch (error) {
    throw new Error(`${what} is not JSON. ${(error as Error).message}.`, { cause: error });
  }
}
