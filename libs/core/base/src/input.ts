import { z } from 'zod';
import { TidegateError, type Blame } from './errors.js';
import { plural } from './text.js';

const FAULTS_SHOWN = 10;

const TYPES: Partial<Record<string, string>> = {
  int: 'a whole number',
  number: 'a number',
  string: 'a string',
  boolean: 'true or false',
  array: 'an array',
  tuple: 'an array',
  object: 'an object',
  record: 'an object',
};

const UNITS: Partial<Record<string, string>> = { string: 'character', array: 'item' };

function bound(origin: string, relation: string, limit: number | bigint): string {
  const unit = UNITS[origin];
  return `Expected ${relation} ${unit ? plural(Number(limit), unit) : limit}`;
}

/** Words a fault that its schema has no words for. It never quotes the value, which may be a secret. */
export const plainWording: z.core.$ZodErrorMap = (issue) => {
  switch (issue.code) {
    case 'invalid_type':
      return `${issue.input === undefined ? 'It is missing. ' : ''}Expected ${TYPES[issue.expected] ?? 'a value'}`;
    case 'too_small':
      return bound(issue.origin, issue.exact ? 'exactly' : issue.inclusive ? 'at least' : 'more than', issue.minimum);
    case 'too_big':
      return bound(issue.origin, issue.exact ? 'exactly' : issue.inclusive ? 'at most' : 'less than', issue.maximum);
    case 'invalid_value':
      return `Expected ${new Intl.ListFormat('en-GB', { type: 'disjunction' }).format(issue.values.map((value) => JSON.stringify(value)))}`;
    default:
      return undefined;
  }
};

/** Reads a number that comes as text, in a setting or in a part of a URL. */
export function wholeNumber(min: number, max?: number) {
  const error = `Expected a whole number ${max === undefined ? `of at least ${min}` : `from ${min} to ${max}`}`;
  return z.coerce
    .number({ error })
    .int({ error, abort: true })
    .min(min, { error })
    .max(max ?? Number.MAX_SAFE_INTEGER, { error });
}

export const faultsText = (faults: NonNullable<Blame['faults']>): string =>
  faults.map(({ member, message }) => `${member && `${member}: `}${message}.`).join(' ');

/** Parses outside input, and fails with the path of each fault. */
export function parseInput<Schema extends z.ZodType>(schema: Schema, input: unknown, what: string): z.output<Schema> {
  const result = schema.safeParse(input, { error: plainWording });
  if (result.success) return result.data;
  const faults = result.error.issues
    .slice(0, FAULTS_SHOWN)
    .map(({ path, message }) => ({ member: path.join('.'), message }));
  const blame = { member: faults[0]?.member || undefined, subject: what, faults };
  throw new TidegateError('input.invalid', `Invalid ${what}. ${faultsText(faults)}`, undefined, blame);
}
