import fc from 'fast-check';
import { expect, test } from 'vitest';
import { errorText, TidegateError } from '#core/base';
import { typed } from '#testing';
import { csvRowWriter } from './csv.js';
import { Plan } from './plan.js';
import { parseQuery } from './query.js';

const fields = ['_Id Long', 'Value Decimal', 'Name String', 'At DateTime', 'Tags String[]'].map((words, at) =>
  typed(words, { sql: `c${at}` }),
);
const plan = (query) =>
  new Plan({ from: 't', fields, key: [fields[0]] }, parseQuery(query, { maxQueryBytes: 8192, maxQueryDepth: 32 }));
const refusal = (query) => {
  try {
    return plan(query) && 'accepted';
  } catch (error) {
    return error instanceof TidegateError ? errorText(error) : error;
  }
};
const nested = (depth) => `$filter=${'('.repeat(depth)}true${')'.repeat(depth)}`;

test.each([
  ['$filter=Valeu eq 1', /no property "Valeu".*Did you mean "Value"/],
  ['$filter=Value = 1', /character 7.*Compare with eq/],
  ["$filter=Name eq 'a", /never closed/],
  ['$filter=Value eq', /Expected a property or a value, not the end/],
  ["$filter=Value eq '1'", /Decimal cannot be compared with String/],
  ['$filter=At gt 2026-01-01T00:00:00', /needs Z or an offset/],
  ['$filter=At gt 2026-02-30', /not a valid Date/],
  ['$filter=not Value gt 1', /Write not \(A eq B\)/],
  ['$filter=Value', /needs true or false/],
  ["$filter=Tags eq 'a'", /Use any, all or \$count/],
  ['$filter=contians(Name,Name)', /Did you mean "contains"/],
  ['$filter=length(Value) eq 1', /length takes 1 value \(String\)/],
  ['$filter=At ge 00:01:00', /DateTime cannot be compared with TimeOfDay.*time\(…\)/],
  ['$filter=time(At) ge 24:01:00', /24:01:00 is not a valid TimeOfDay/],
  ['$filter=At ge 2026-01-01 00:01:00', /has a T after its day/],
  ["$filter=At ge datetime'2026-01-01T00:00'", /time of OData 3/],
  ["$filter=At ge now() sub duration'P1M'", /days, hours, minutes and seconds/],
  ['$filter=Name eq 01234567-89ab-cdef-0123-456789abcdef', /GUID.*quotes/],
  ["$filter=Name eq binary'AA'", /binary values/],
  ['$filter=Value lt -INF', /INF is not supported/],
  ['$filter=cast(Value,Edm.Double) gt 1', /cast is not supported/],
  ["$filter=case(Value gt 1:'a') eq 'a'", /case is not supported/],
  ["$filter=substringof('a',Name)", /Write contains/],
  ['$filter=geo.distance(Name,Name) lt 1', /Geographic/],
  ['$filter=Value gt @least&@least=1', /aliases are not supported/],
  ['$filter=Name in ["a"]', /Write a list as/],
  ["$filter=Name has 'a'", /enumerations/],
  ['$filter=$it/Value gt 1', /Name the property alone/],
  ['$filter=Place.Hall eq 1', /Group\/Member/],
  ['$top=-1', /\$top is a whole number/],
  ['$count=yes', /true or false/],
  ['$top=1&%24TOP=2', /given twice/],
  ['$expand=Tags', /\$expand is not supported/],
  ['$format=xml', /json, csv or parquet/],
  ['$skiptoken=abc', /not from this query/],
  ['$apply=aggregate(Name with sum as S)', /sum cannot be used on String/],
  ['$apply=groupby((Name),aggregate($count as Name))', /"Name" is taken/],
  ['$apply=groupby((Name))&$select=Value', /no property "Value"/],
  ['timeZone=Europe/Berln', /timeZone is UTC or an IANA name.*Did you mean "Europe\/Berlin"/],
  ...['%2B01:00', 'UTC%2B1', 'CET', '', "Europe/Berlin'"].map((name) => [
    `timeZone=${name}`,
    /IANA name with its area/,
  ]),
  ['timezone=etc/gmt%2B1', /accepted/],
  ["$orderby=bin(At,duration'PT0S')", /duration above zero/],
  ["$orderby=bin(At,duration'-PT1H')", /duration above zero/],
  ['$orderby=bin(At,At sub At)', /written out/],
  [`timeZone=Asia/Tokyo&$orderby=${'bin('.repeat(30)}At${",duration'P1D')".repeat(30)}`, /too many steps/],
  [nested(32), /accepted/],
  [nested(33), /deeper than the limit of 32/],
  [`$filter=${'not '.repeat(2000)}true`, /deeper than the limit of 32/],
  [`$apply=${Array(34).fill('filter(true)').join('/')}`, /deeper than the limit of 32/],
  [`$filter=Name eq '${'x'.repeat(8200)}'`, /over the limit of 8192 bytes/],
  ['api-version=1&filter=true', /accepted/],
])('%.60s: %s', (query, message) => expect(refusal(query)).toMatch(message));

test('SQL grows with the query, however it is chained', () => {
  for (const link of ['eq true', 'ne (Value ge Value)', 'or Value le Value']) {
    const query = `$filter=true${` ${link}`.repeat(400)}`;
    expect(plan(query).count.text.length).toBeLessThan(10 * query.length);
  }
});

test("any text is planned or refused, and a string's text never reaches SQL", () => {
  const words = fc.constantFrom(
    ...'()/,:-',
    'Value',
    'Name',
    'Tags',
    'any',
    't',
    'eq',
    'ge',
    'and',
    'not',
    'in',
    'add',
    'null',
    '1',
    "'DROP'",
    'trim',
    '$count',
    'as',
    'groupby',
  );
  fc.assert(
    fc.property(
      fc.constantFrom('$filter', '$orderby', '$apply', '$select'),
      fc.array(words, { maxLength: 8 }),
      (option, parts) => {
        const query = `${option}=${parts.join(' ')}`;
        expect(refusal(query)).toBeTypeOf('string');
        if (refusal(query) === 'accepted') expect(plan(query).page({ position: 0 }, 1).text).not.toContain('DROP');
      },
    ),
    { numRuns: 5000 },
  );
});

test.each([
  ['=1+1', `"'=1+1"`],
  ['  @SUM(A1)', `"'  @SUM(A1)"`],
  ['-2+3', `"'-2+3"`],
  ['\t1', `"'\t1"`],
  ['a;=1\n+2', `"a;'=1\n'+2"`],
  ['say "a-b"; -5', '"say ""a-b""; -5"'],
])('in CSV the text %j is %j, and a number keeps its sign', (text, cell) => {
  expect(csvRowWriter(fields.slice(1, 3))(['-5', text, null])).toBe(`-5,${cell}\r\n`);
});
