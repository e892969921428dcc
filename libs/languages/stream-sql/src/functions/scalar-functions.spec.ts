import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Zone } from '#core/base';
import { DataError } from '../values/data-error.js';
import { DateTime, parseDateTime } from '../values/date-time.js';
import { JsonReader } from '../values/json-reader.js';
import { toJson } from '../values/json-writer.js';
import { DATE_PART_NAMES } from '../values/units.js';
import { float } from '../values/value.js';
import { SCALAR_FUNCTIONS } from './index.js';

const read = (json) => new JsonReader(64).read(json);

function call(name, values, locale = {}) {
  const scalar = SCALAR_FUNCTIONS.get(name.toLowerCase());
  return scalar.call(values.slice(scalar.takesDatePart ? 1 : 0), { locale, part: values[0] });
}

/** Each line is a call, with its arguments in JSON, and then its result in JSON or a part of its error. */
function cases(strings) {
  const lines = strings.raw[0].trim().split(/\n\s*/);
  test.each(lines)('%s', (line) => {
    const [, name, values, sign, outcome] = /^(\w+)\((.*)\) ([=!]) (.*)$/.exec(line);
    const run = () => toJson(call(name, read(`[${values}]`)));
    if (sign === '=') return expect(run()).toBe(outcome);
    expect(run).toThrow(DataError);
    expect(run).toThrow(outcome);
  });
}

describe('nulls', () => cases`
  NULLIF(2, 2.0) = null
  NULLIF("a", "A") = "a"
  NULLIF(1, null) = 1
  ISNULL(null, 3) = 3
  ISNULL(false, 3) = false
`);

describe('mathematics', () => cases`
  ABS(-2) = 2
  ABS(-2.0) = 2.0
  ABS("-2.5") = 2.5
  ABS(-9223372036854775807) = 9223372036854775807
  ABS(-9223372036854775808) ! too large for a bigint
  CEILING(-0.5) = 0.0
  FLOOR(-6.5) = -7.0
  FLOOR(9007199254740993) = 9007199254740993
  SIGN(-0.1) = -1.0
  SIGN(-9007199254740993) = -1
  POWER(3, 39) = 4052555153018976267
  POWER(-2, 63) = -9223372036854775808
  POWER(2, 63) ! too large for a bigint
  POWER(2, 9007199254740993) ! too large for a bigint
  POWER(-1, 9007199254740993) = -1
  POWER(2, -1) = 0
  POWER(10, 0.5) = 3
  POWER(2.0, -1) = 0.5
  POWER(0, -1) ! too large
  POWER(-8.0, 0.5) ! not a number
  EXP(0) = 1.0
  EXP(1000) ! too large for a float
  SQUARE(3) = 9.0
  SQRT(4) = 2.0
  SQRT(-1) ! not negative
  ROUND(123.9995, 3) = 124.0
  ROUND(123.9994, 3) = 123.999
  ROUND(501.0101, -3) = 1000.0
  ROUND(1.005, 2) = 1.01
  ROUND(-6.5, 0) = -7.0
  ROUND(0.49999999999999994, 0) = 0.0
  ROUND(1.5, 9007199254740993) = 1.5
  ROUND(1.5, -400) = 0.0
  ROUND(-25, -1) = -30
  ROUND(9007199254740995, -1) = 9007199254741000
  ROUND(9223372036854775807, -1) ! too large for a bigint
  ROUND(9223372036854775807, -9007199254740993) = 0
  ROUND("NaN", 0) ! A sensor gave no reading
  ROUND("warm", 0) ! Expected a number
`);

describe('text', () => cases`
  LEN(" ab  ") = 3
  LEN("a\t") = 2
  LEN(1234) = 4
  LEN([]) ! Expected text
  UPPER("åb") = "ÅB"
  LOWER("ÅB") = "åb"
  REVERSE("a😀b") = "b😀a"
  TRIM("\u0085\u00a0a b\u2003\n") = "a b"
  LTRIM(" a ") = "a "
  RTRIM(" a ") = " a"
  LEFT("abc", 9) = "abc"
  LEFT("abc", -1) ! not negative
  RIGHT("abc", 0) = ""
  RIGHT("abc", 4) = "abc"
  SUBSTRING("abcde", 2, 3) = "bcd"
  SUBSTRING("abcde", -1, 4) = "ab"
  SUBSTRING("abcde", -5, 2) = ""
  SUBSTRING("abcde", 6, 2) = ""
  SUBSTRING("abcde", 1, -1) ! not negative
  CHARINDEX("b", "abab") = 2
  CHARINDEX("b", "abab", 3) = 4
  CHARINDEX("a", "abab", -3) = 1
  CHARINDEX("", "abab") = 0
  PATINDEX("%[0-9]_%", "ab1c") = 3
  PATINDEX("%b", "abab") = 4
  PATINDEX("a%", "abab") = 1
  PATINDEX("b", "abab") = 0
  CONCAT("a", null, 1, true) = "a1true"
  CONCAT(null, null) = ""
  CONCAT_WS("-", null, "a", null, "", "b") = "a--b"
  CONCAT_WS(null, "a", "b") = "ab"
  REPLACE("aaa", "aa", "$&") = "$&a"
  REPLACE("abc", "", "x") = "abc"
  TRANSLATE("abc😀", "ab😀a", "bcde") = "bccd"
  TRANSLATE("abc", "ab", "x") ! as many
  STUFF("abcdef", 2, 3, "X") = "aXef"
  STUFF("abcdef", -2, 1, "X") = "Xbcdef"
  STUFF("abc", 4, 1, "X") = ""
  STUFF("abc", 1, -1, "X") ! not negative
  REPLICATE("ab", 2) = "abab"
  REPLICATE("ab", -1) = null
  REPLICATE("ab", 2000001) ! longer than the limit
  REPLICATE("", 9223372036854775807) = ""
  SPACE(2) = "  "
  SPACE(9223372036854775807) ! longer than the limit
  NCHAR(128512) = "😀"
  NCHAR(1114112) = null
  NCHAR(-1) = null
  UNICODE("😀") = 128512
  UNICODE("") = null
`);

describe('dates', () => cases`
  DATEADD("month", 1, "2024-01-31T01:02:03.1234567Z") = "2024-02-29T01:02:03.1234567Z"
  DATEADD("year", 1, "2024-02-29") = "2025-02-28T00:00:00.0000000Z"
  DATEADD("quarter", -1, "0050-05-31T10:00") = "0050-02-28T10:00:00.0000000Z"
  DATEADD("weekday", 1.9, "2024-02-29") = "2024-03-01T00:00:00.0000000Z"
  DATEADD("microsecond", -1, "2024-01-01T00:00:00.0000005Z") = "2023-12-31T23:59:59.9999995Z"
  DATEADD("microsecond", 315537897599999999, "0001-01-01") = "9999-12-31T23:59:59.9999990Z"
  DATEADD("day", 1, "9999-12-31") ! outside the years
  DATEADD("month", 9223372036854775807, "2024-01-01") ! outside the years
  DATEDIFF("year", "2024-01-01", "2023-12-31T23:59:59.9Z") = -1
  DATEDIFF("minute", "2024-03-05T09:00:01Z", "2024-03-05T09:00:59Z") = 0
  DATEDIFF("week", "2024-03-02", "2024-03-03") = 1
  DATEDIFF("week", "2024-03-03", "2024-03-09") = 0
  DATEDIFF("quarter", "2024-03-31", "2024-04-01") = 1
  DATEDIFF("microsecond", "0001-01-01", "9999-12-31T23:59:59.9999999Z") = 315537897599999999
  DATEPART("week", "2022-01-01") = 1
  DATEPART("week", "2022-01-02") = 2
  DATEPART("weekday", "2024-03-03") = 1
  DATEPART("dayofyear", "2024-12-31") = 366
  DATEPART("quarter", "2024-10-01") = 4
  DATEPART("microsecond", "2024-03-03T00:00:01.1234567Z") = 123456
  DATENAME("month", "2024-03-03") = "March"
  DATENAME("weekday", "2024-03-03") = "Sunday"
  DATENAME("hour", "2024-03-03T05:00+01:00") = "4"
  DAY("2024-03-01T00:30+01:00") = 29
  MONTH("2024-03-01") = 3
  YEAR(5) ! Expected a datetime
  DATETIMEFROMPARTS(50, 2, 28, 23, 59, 59, 999) = "0050-02-28T23:59:59.9990000Z"
  DATETIMEFROMPARTS(2023, 2, 29, 0, 0, 0, 0) ! No datetime has
  DATETIMEFROMPARTS(2023, 2, 1, 24, 0, 0, 0) ! No datetime has
`);

describe('arrays, records and JSON', () => cases`
  GetArrayLength([]) = 0
  GetArrayLength("ab") ! Expected an array
  GetArrayElement([4, 5], 1) = 5
  GetArrayElement([4, 5], 2) = null
  GetArrayElement([4, 5], -1) = null
  GetRecordPropertyValue({"Hi": 6}, "hi") = 6
  GetRecordPropertyValue({"a": {"b": 1}}, "a.b") = 1
  GetRecordPropertyValue({"a": {"b": 1}, "a.b": null}, "a.b") = null
  GetRecordPropertyValue({"IoTHub.ConnectionDeviceId": "a"}, "IoTHub.ConnectionDeviceId") = null
  GetRecordPropertyValue({"IOTHUB.Id": "a", "IoTHub": {"Id": "b"}}, "iothub.id") = "b"
  GetRecordPropertyValue(3, "a") = null
  GetType(2.0) = "float"
  GetType("2024-01-01") = "nvarchar(max)"
  JSON_PARSE("{\"a\": [2.0, 9007199254740993]}") = {"a":[2.0,9007199254740993]}
  JSON_PARSE("{\"a\":") = null
  ISJSON("[1]") = 1
  ISJSON("1") = 0
  JSON_VALUE("{\"a b\": [{\"c\": 7}]}", "$.\"a b\"[0].c") = "7"
  JSON_VALUE({"a": [1]}, "$.a") = null
  JSON_VALUE({"a": 1}, "$.a[0].b") = null
  JSON_VALUE({"a": 1}, "a") ! Expected a path
  JSON_QUERY({"a": [1]}, "$.a") = "[1]"
  JSON_QUERY({"a": 1}, "$.a") = null
  JSON_QUERY("{ }") = "{}"
  JSON_STRINGIFY({"a": 2.0}) = "{\"a\":2.0}"
`);

test('text is refused when it would pass the limit, and not before', () => {
  const half = 'a'.repeat(2_000_000);
  expect(call('CONCAT', [half, half])).toHaveLength(4_000_000);
  expect(call('JSON_STRINGIFY', [new Map([[half, [half.slice(9)]]])])).toHaveLength(4_000_000);
  for (const [name, ...values] of [
    ['CONCAT', half, half, 'a'],
    ['CONCAT_WS', half, 1, 2, 3],
    ['REPLACE', half, 'a', half],
    ['STUFF', `${half}a`, 1, 0, half],
    ['UPPER', 'ß'.repeat(2_000_001)],
    ['JSON_STRINGIFY', Array(10_000).fill(half)],
  ])
    expect(() => call(name, values), name).toThrow('longer than the limit');
});

test("a job's zone bears only on text that states none", () => {
  const locale = { zone: new Zone('Asia/Tokyo') };
  const hourOf = (text) => call('DATEPART', ['hour', text], locale);
  expect([hourOf('2024-03-05T09:00'), hourOf('2024-03-05T09:00Z')]).toEqual([0, 9]);
});

test('DATEDIFF counts what DATEADD added', () => {
  const time = fc.tuple(fc.integer({ min: -1e13, max: 1e13 }), fc.nat(9999)).map((parts) => new DateTime(...parts));
  fc.assert(
    fc.property(fc.constantFrom(...DATE_PART_NAMES), fc.integer({ min: -1500, max: 1500 }), time, (part, n, from) => {
      expect(call('DATEDIFF', [part, from, call('DATEADD', [part, n, from])])).toBe(n);
    }),
    { numRuns: 2000 },
  );
});

test('whatever it is given, a function gives a value that can be written, or a DataError', () => {
  const odd = [
    0,
    -1,
    3,
    0.5,
    float(2),
    float(1e300),
    2n ** 63n - 1n,
    -(2n ** 63n),
    true,
    '',
    'a',
    '7',
    '%[',
    '$',
    'POINT(1 2)',
  ];
  const value = fc.constantFrom(...odd, parseDateTime('2024-03-05'), [], [null], new Map());
  const scalar = fc.constantFrom(...SCALAR_FUNCTIONS.values());
  const values = fc.array(value, { minLength: 7, maxLength: 7 });
  fc.assert(
    fc.property(scalar, values, fc.constantFrom(...DATE_PART_NAMES), ({ arity, call }, values, part) => {
      try {
        const json = toJson(call(values.slice(0, arity[1]), { locale: {}, part }));
        expect(toJson(read(json))).toBe(json);
      } catch (error) {
        expect(error).toBeInstanceOf(DataError);
      }
    }),
    { numRuns: 10_000 },
  );
});
