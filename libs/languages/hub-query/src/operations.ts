// Each operator and function is defined once, for both engines: routes call a function, and twin queries run in Postgres.

export type ScalarType = 'string' | 'number' | 'boolean';
export type JsonType = ScalarType | 'null' | 'array' | 'object';

/** An operand of another type than it takes gives undefined. */
export interface Operation {
  /** `numeral` is a number, or text that may spell one. */
  readonly takes: readonly (ScalarType | 'numeral')[];
  readonly gives: ScalarType;
  /** A number that is not finite stands for undefined. */
  readonly compute: (a: never, b: never, c: never) => string | number | boolean | undefined;
  /** The operands are `a`, `b` and `c`. */
  readonly postgres: string;
}

interface Values {
  string: string;
  number: number;
  boolean: boolean;
  numeral: string | number;
}

const signature =
  <const Takes extends Operation['takes'], Gives extends ScalarType>(takes: Takes, gives: Gives) =>
  (
    compute: (...operands: { [Index in keyof Takes]: Values[Takes[Index]] }) => Values[Gives] | undefined,
    postgres: string,
  ): Operation => ({ takes, gives, compute: compute as unknown as Operation['compute'], postgres });

const ofNumber = signature(['number'], 'number');
const ofNumbers = signature(['number', 'number'], 'number');
const ofText = signature(['string'], 'string');
const textTest = signature(['string', 'string'], 'boolean');

export const NOT = signature(['boolean'], 'boolean')((a) => !a, 'NOT a');
export const NEGATE = ofNumber((a) => -a, '0 - a');

export const ARITHMETIC = {
  '+': ofNumbers((a, b) => a + b, 'a + b'),
  '-': ofNumbers((a, b) => a - b, 'a - b'),
  '*': ofNumbers((a, b) => a * b, 'a * b'),
  '/': ofNumbers((a, b) => a / b, 'a / nullif(b, 0)'),
  '%': ofNumbers((a, b) => a % b, 'a::text::numeric % nullif(b, 0)::text::numeric'),
};

type Comparable = string | number | boolean | null;

export const COMPARISONS = {
  '=': (a, b) => a === b,
  '<>': (a, b) => a !== b,
  '<': (a, b) => (a as number) < (b as number),
  '<=': (a, b) => (a as number) <= (b as number),
  '>': (a, b) => (a as number) > (b as number),
  '>=': (a, b) => (a as number) >= (b as number),
} satisfies Record<string, (a: Comparable, b: Comparable) => boolean>;

/** A condition could otherwise join a large body to itself hundreds of times. */
const MOST_JOINED_LENGTH = 4_000_000;

export const CONCAT = signature(['string', 'string'], 'string')(
  (a, b) => (a.length + b.length > MOST_JOINED_LENGTH ? undefined : a + b),
  'a || b',
);

/** Postgres can answer LIKE from an index. */
const LITERAL_B = String.raw`replace(replace(replace(b, '\', '\\'), '%', '\%'), '_', '\_')`;
const STARTS_WITH = textTest((a, b) => a.startsWith(b), `a LIKE ${LITERAL_B} || '%'`);
const ENDS_WITH = textTest((a, b) => a.endsWith(b), `a LIKE '%' || ${LITERAL_B}`);

const LONGEST = 1_000_000_000;
const NUMERAL = /^\s*([-+]?(?:\d{1,99}\.?\d{0,99}|\.\d{1,99})(?:[eE][-+]?\d{1,2})?)\s*$/;

/** Gives the number that a text spells. */
export const numberIn = (text: string): number | undefined => (NUMERAL.test(text) ? Number(text) : undefined);

/** These are listed by name. A function has an entry for each number of arguments. */
export const FUNCTIONS: ReadonlyMap<string, readonly Operation[]> = new Map(
  Object.entries({
    ABS: [ofNumber(Math.abs, 'ABS(a)')],
    CEILING: [ofNumber(Math.ceil, 'CEILING(a)')],
    FLOOR: [ofNumber(Math.floor, 'FLOOR(a)')],
    SIGN: [ofNumber(Math.sign, 'SIGN(a)')],
    EXP: [ofNumber(Math.exp, 'CASE WHEN a < -745 THEN 0 WHEN a < 709.78 THEN exp(a) END')],
    SQUARE: [ofNumber((a) => a * a, 'a ^ 2')],
    SQRT: [ofNumber(Math.sqrt, 'CASE WHEN a >= 0 THEN sqrt(a) END')],
    POWER: [ofNumbers(Math.pow, 'CASE WHEN a > 0 OR (a = 0 AND b >= 0) OR (a < 0 AND b = floor(b)) THEN a ^ b END')],
    AS_NUMBER: [
      signature(['numeral'], 'number')(
        (a) => (typeof a === 'number' ? a : numberIn(a)),
        `substring(a FROM '${NUMERAL.source}')`,
      ),
    ],
    CONCAT: [CONCAT],
    LENGTH: [signature(['string'], 'number')((a) => a.length, 'length(a)')],
    LOWER: [ofText((a) => a.toLowerCase(), 'LOWER(a)')],
    UPPER: [ofText((a) => a.toUpperCase(), 'UPPER(a)')],
    SUBSTRING: [
      signature(['string', 'number'], 'string')(
        (a, b) => (b >= 0 ? a.slice(b) : undefined),
        `CASE WHEN b >= 0 THEN substr(a, least(floor(b), ${LONGEST})::int + 1) END`,
      ),
      signature(['string', 'number', 'number'], 'string')(
        (a, b, c) => (b >= 0 && c >= 0 ? a.slice(b).slice(0, c) : undefined),
        `CASE WHEN b >= 0 AND c >= 0 THEN substr(a, least(floor(b), ${LONGEST})::int + 1, least(floor(c), ${LONGEST})::int) END`,
      ),
    ],
    INDEX_OF: [signature(['string', 'string'], 'number')((a, b) => a.indexOf(b), 'strpos(a, b) - 1')],
    STARTSWITH: [STARTS_WITH],
    STARTS_WITH: [STARTS_WITH],
    ENDSWITH: [ENDS_WITH],
    ENDS_WITH: [ENDS_WITH],
    CONTAINS: [textTest((a, b) => a.includes(b), `a LIKE '%' || ${LITERAL_B} || '%'`)],
  }),
);

const PRIMITIVE = ['string', 'number', 'boolean', 'null'] as const;

/** These are the types for which each is true. It is false for any other, and for undefined. */
export const TYPE_TESTS = {
  IS_DEFINED: [...PRIMITIVE, 'array', 'object'],
  IS_PRIMITIVE: PRIMITIVE,
  IS_STRING: ['string'],
  IS_NUMBER: ['number'],
  IS_BOOL: ['boolean'],
  IS_NULL: ['null'],
  IS_NOT_NULL: ['string', 'number', 'boolean', 'array', 'object'],
  IS_ARRAY: ['array'],
  IS_OBJECT: ['object'],
} satisfies Record<string, readonly JsonType[]>;
export type TypeTest = keyof typeof TYPE_TESTS;

/** Both sides must be of one of these types, and of the same. */
export const comparableTypes = (operator: string): readonly (ScalarType | 'null')[] =>
  operator === '=' || operator === '<>' ? PRIMITIVE : ['string', 'number'];
