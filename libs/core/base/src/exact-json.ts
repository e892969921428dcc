import { parse } from 'lossless-json';

/** This is a JSON number that a double might not hold, as it was written. */
export class ExactNumber {
  constructor(readonly text: string) {}

  toString(): string {
    return this.text;
  }

  /** `JSON.stringify` can keep the digits only in a string. `exactJson` writes a number. */
  toJSON(): string {
    return this.text;
  }
}

export type JsonObject = Readonly<Record<string, unknown>>;

export const isJsonObject = (value: unknown): value is JsonObject =>
  typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof ExactNumber);

/** Up to 15 digits with no exponent come back unchanged from a double. */
const LONG_NUMBER = /(?:^|[:,[])\s*-?(?:[\d.]{16}|[\d.]+[eE])/;

/** Most texts fail these, which is far quicker. Spelt out 16 times, the search can skip ahead. */
const MANY_DIGITS = new RegExp('[\\d.]'.repeat(16));
const EXPONENT = /\d[eE]/;
const hasLongNumber = (text: string) => (MANY_DIGITS.test(text) || EXPONENT.test(text)) && LONG_NUMBER.test(text);

const EXACTLY = {
  parseNumber: (text: string) => (LONG_NUMBER.test(text) ? new ExactNumber(text) : Number(text)),
  onDuplicateKey: ({ newValue }: { newValue: unknown }) => newValue,
};

/** Works as `JSON.parse` does, but long numbers come as `ExactNumber`. */
export const parseExact = (text: string): unknown =>
  hasLongNumber(text) ? parse(text, undefined, EXACTLY) : JSON.parse(text);

/** Works as `JSON.stringify` does, for what `parseExact` gives. */
export function exactJson(value: unknown, indent = '', margin = indent && '\n'): string {
  if (value instanceof ExactNumber) return value.text;
  if (typeof value !== 'object' || value === null || value instanceof Date) return JSON.stringify(value ?? null);
  const inner = margin + indent;
  const enclose = (open: string, parts: string[], close: string) =>
    parts.length === 0 ? open + close : open + inner + parts.join(`,${inner}`) + margin + close;
  if (Array.isArray(value))
    return enclose(
      '[',
      value.map((item) => exactJson(item, indent, inner)),
      ']',
    );
  const members = Object.entries(value)
    .filter(([, member]) => member !== undefined)
    .map(([name, member]) => `${JSON.stringify(name)}:${indent && ' '}${exactJson(member, indent, inner)}`);
  return enclose('{', members, '}');
}
