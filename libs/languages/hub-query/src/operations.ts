// Each operator and function is defined once, for both engines: routes run Stream SQL, and twin queries Postgres.

export type ScalarType = 'string' | 'number' | 'boolean';
export type JsonType = ScalarType | 'null' | 'array' | 'object';

/** An operand of another type than it takes gives undefined. */
export interface Operation {
  /** `numeral` is a number, or text that may spell one. */
  readonly takes: readonly (ScalarType | 'numeral')[];
  readonly gives: ScalarType;
  /** In both, the operands are `a`, `b` and `c`. */
  readonly streamSql: string;
  readonly postgres: string;
}

const signature =
  (takes: Operation['takes'], gives: ScalarType) =>
  (streamSql: string, postgres = streamSql): Operation => ({ takes, gives, streamSql, postgres });

const ofNumber = signature(['number'], 'number');
const ofNumbers = signature(['number', 'number'], 'number');
const ofText = signature(['string'], 'string');
const textTest = signature(['string', 'string'], 'boolean');

export const NOT = signature(['boolean'], 'boolean')('NOT a');
export const NEGATE = ofNumber('0 - a');

export const ARITHMETIC = {
  '+': ofNumbers('a + b'),
  '-': ofNumbers('a - b'),
  '*': ofNumbers('a * b'),
  '/': ofNumbers('a / b', 'a / nullif(b, 0)'),
  '%': ofNumbers('a % b', 'a::text::numeric % nullif(b, 0)::text::numeric'),
};

export const CONCAT = signature(['string', 'string'], 'string')('a + b', 'a || b');

/** Postgres can answer LIKE from an index. */
const LITERAL_B = String.raw`replace(replace(replace(b, '\', '\\'), '%', '\%'), '_', '\_')`;
const STARTS_WITH = textTest(`LEFT(a, LEN(b + '.') - 1) = b`, `a LIKE ${LITERAL_B} || '%'`);
const ENDS_WITH = textTest(`RIGHT(a, LEN(b + '.') - 1) = b`, `a LIKE '%' || ${LITERAL_B}`);

const LONGEST = 1_000_000_000;
const NUMERAL = String.raw`^\s*([-+]?(?:\d{1,99}\.?\d{0,99}|\.\d{1,99})(?:[eE][-+]?\d{1,2})?)\s*$`;

/** These are listed by name. A function has an entry for each number of arguments. */
export const FUNCTIONS: ReadonlyMap<string, readonly Operation[]> = new Map(
  Object.entries({
    ABS: [ofNumber('ABS(a)')],
    CEILING: [ofNumber('CEILING(a)')],
    FLOOR: [ofNumber('FLOOR(a)')],
    SIGN: [ofNumber('SIGN(a)')],
    EXP: [ofNumber('EXP(a)', 'CASE WHEN a < -745 THEN 0 WHEN a < 709.78 THEN exp(a) END')],
    SQUARE: [ofNumber('SQUARE(a)', 'a ^ 2')],
    SQRT: [ofNumber('SQRT(a)', 'CASE WHEN a >= 0 THEN sqrt(a) END')],
    POWER: [
      ofNumbers('POWER(a, b)', 'CASE WHEN a > 0 OR (a = 0 AND b >= 0) OR (a < 0 AND b = floor(b)) THEN a ^ b END'),
    ],
    AS_NUMBER: [signature(['numeral'], 'number')('CAST(a AS float)', `substring(a FROM '${NUMERAL}')`)],
    CONCAT: [CONCAT],
    // Stream SQL's LEN leaves out trailing blanks.
    LENGTH: [signature(['string'], 'number')(`LEN(a + '.') - 1`, 'length(a)')],
    LOWER: [ofText('LOWER(a)')],
    UPPER: [ofText('UPPER(a)')],
    SUBSTRING: [
      signature(['string', 'number'], 'string')(
        `CASE WHEN b >= 0 THEN SUBSTRING(a, FLOOR(b) + 1, ${LONGEST}) END`,
        `CASE WHEN b >= 0 THEN substr(a, least(floor(b), ${LONGEST})::int + 1) END`,
      ),
      signature(['string', 'number', 'number'], 'string')(
        'CASE WHEN b >= 0 AND c >= 0 THEN SUBSTRING(a, FLOOR(b) + 1, FLOOR(c)) END',
        `CASE WHEN b >= 0 AND c >= 0 THEN substr(a, least(floor(b), ${LONGEST})::int + 1, least(floor(c), ${LONGEST})::int) END`,
      ),
    ],
    INDEX_OF: [
      signature(['string', 'string'], 'number')(
        `CASE WHEN b = '' THEN 0 ELSE CHARINDEX(b, a) - 1 END`,
        'strpos(a, b) - 1',
      ),
    ],
    STARTSWITH: [STARTS_WITH],
    STARTS_WITH: [STARTS_WITH],
    ENDSWITH: [ENDS_WITH],
    ENDS_WITH: [ENDS_WITH],
    CONTAINS: [textTest(`b = '' OR CHARINDEX(b, a) > 0`, `a LIKE '%' || ${LITERAL_B} || '%'`)],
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
  IS_ARRAY: ['array'],
  IS_OBJECT: ['object'],
} satisfies Record<string, readonly JsonType[]>;
export type TypeTest = keyof typeof TYPE_TESTS;

/** Both sides must be of one of these types, and of the same. */
export const comparableTypes = (operator: string): readonly (ScalarType | 'null')[] =>
  operator === '=' || operator === '<>' ? PRIMITIVE : ['string', 'number'];
