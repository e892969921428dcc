import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { planQuery } from '../plan/planner.js';
import { toJson } from '../values/json-writer.js';
import { runOnFiles } from './file-run.js';

const fileOf = (format, text, options) => ({ format, options, open: () => [Buffer.from(text)] });
const csv = (text, options) => fileOf('csv', text, options);

/** The files are the input `feed` and the reference data `limits`. */
async function outcomeOf(query, feed, limits) {
  const plan = planQuery(query, { locale: {}, maxSqlBytes: 1000, maxSqlDepth: 20, isKeyedByDevice: () => false });
  const [rows, failures, notes] = [[], [], []];
  await runOnFiles(plan, {
    inputs: { feed },
    references: { limits },
    functions: {},
    policy: { name: 'exact' },
    reading: { maxMessageBytes: 1000, maxJsonDepth: 10, note: (text) => notes.push(text) },
    sink: {
      write: (_, record) => rows.push(toJson(record)),
      fail: ({ cause, reason }) => failures.push(`${cause.offset}: ${reason}`),
    },
    isFull: () => false,
    flush: async () => {},
  });
  return { rows, failures, notes };
}
const rowsOf = async (...given) => (await outcomeOf(...given)).rows;
const ALL = 'SELECT * FROM feed';

test.each([
  'Temp,Lim\n-18.8,-15\n-11,-15\n42.7,9.5\n',
  'Temp;Lim\r\n-18,8;-15\r\n-11;-15\r\n42,7;9,5\r\n',
  '"Temp","Lim"\n"-18.8","-15"\n"-11","-15"\n"42.7","9.5"\nn/a,1\n',
])('cells compare and add as numbers: %j', async (text) => {
  expect(await outcomeOf('SELECT Temp, Temp + Lim AS sum FROM feed WHERE Temp > Lim', csv(text))).toEqual({
    rows: ['{"Temp":-11,"sum":-26}', '{"Temp":42.7,"sum":52.2}'],
    failures: [],
    notes: [],
  });
});

test.each([
  ['2 2.0 -0.5 1E+03 9007199254740993', '2 2.0 -0.5 1000.0 9007199254740993'],
  ['1.234 0,5', '1234 0.5'],
  ['007 123', '"007" "123"'],
  ['123456E4 5', '"123456E4" "5"'],
  ['89490200001234567890 5', '"89490200001234567890" "5"'],
  ['101 102 Lobby', '"101" "102" "Lobby"'],
  ['1.2 1.10 1.2.3', '"1.2" "1.10" "1.2.3"'],
  ['10³ 10²', '"10³" "10²"'],
  ['#DIV/0! 95 184 -', '"#DIV/0!" 95 184 null'],
  ['9.5 10 kaputt', '9.5 10 "kaputt"'],
  ['TRUE false', 'true false'],
  ['NA DE', '"NA" "DE"'],
  ['31.01.2030 2030-02-01', '"2030-01-31" "2030-02-01"'],
  ['2030-01 2030-123', '"2030-01" "2030-123"'],
])('the column %s holds %s', async (cells, values) => {
  const file = csv(`a;b\n${cells.replaceAll(' ', ';x\n')};x`);
  expect(await rowsOf('SELECT a FROM feed', file)).toEqual(values.split(' ').map((value) => `{"a":${value}}`));
});

test('a cell that is no number fails its own row, and a column of text is named', async () => {
  expect(await outcomeOf('SELECT Room FROM feed WHERE V > 100', csv('V,Room\n#DIV/0!,1\n95.5,Lobby\n184,2'))).toEqual({
    rows: ['{"Room":"2"}'],
    failures: ['2: Expected a number, not "#DIV/0!".'],
    notes: [
      'In "feed": "V" has "#DIV/0!" at line 2, which stays text among values of another type.',
      'In "feed": "Room" has "Lobby" at line 3, so all its cells are text.',
    ],
  });
});

test('reference data is typed too, by its own options', async () => {
  const query = 'SELECT l.Id, l.Most FROM feed f JOIN limits l ON f.Id = l.Id AND f.Heat > l.Most';
  const limits = csv('Id;Most\n007;9,500\n7;1,000', { decimal: 'comma' });
  expect(await rowsOf(query, csv('Id,Heat\n007,10'), limits)).toEqual(['{"Id":"007","Most":9.5}']);
});

test('a column that CREATE TABLE declares as text stays as it is written', async () => {
  const query = `CREATE TABLE feed (v nvarchar(max)) CREATE TABLE limits (V nvarchar(max))
    SELECT f.V, l.V AS w FROM feed f JOIN limits l ON f.V = l.V`;
  expect(await rowsOf(query, csv('V\n1.10'), csv('V\n1.1\n1.10'))).toEqual(['{"V":"1.10","w":"1.10"}']);
});

test('only a column that the query reads can be ambiguous', async () => {
  const file = csv('Day,V\n01/02/2030,1');
  expect(await rowsOf('SELECT V FROM feed', file)).toEqual(['{"V":1}']);
  await expect(rowsOf(ALL, file)).rejects.toThrow(/^In "feed": Line 2: "01\/02\/2030" may be/);
});

test('any header gives fields', async () => {
  expect(await rowsOf(ALL, csv(',AppProperties,__proto__\n1,"2,5",x'))).toEqual([
    '{"Column 1":1,"AppProperties":2.5,"__proto__":"x"}',
  ]);
});

const EVENTS = [
  { a: 1, b: 'x' },
  { a: 2.5, b: 'y' },
];
const LINES = EVENTS.map((event) => JSON.stringify(event));

test.each([
  JSON.stringify(EVENTS, null, 2),
  JSON.stringify(EVENTS),
  `[${LINES.join(',\n')}]`,
  `[\n${LINES.join(',\n')}\n]\n`,
  EVENTS.map((event) => JSON.stringify(event, null, 2)).join('\r\n'),
  `${LINES.join(',\n')},`,
  LINES.join('\n'),
  'a,b\n1,x\n2.5,y',
])('%j is read by what it holds, whatever format it is said to have', async (text) => {
  for (const format of ['json', 'json-lines', 'csv'])
    expect(await outcomeOf(ALL, fileOf(format, text))).toEqual({ rows: LINES, failures: [], notes: [] });
});

test.each(['{"a":0,', '{', '[', 'a,b'])('the broken first line %s spoils no other', async (first) => {
  const outcome = await outcomeOf(ALL, fileOf('json-lines', [first, ...LINES].join('\n')));
  expect(outcome).toMatchObject({ rows: LINES, failures: [expect.stringMatching(/^1: /)] });
});

test.each([
  [gzipSync('a\n1'), /packed with gzip/],
  ['PK\x03\x04\x14\0', /a workbook or a ZIP archive/],
])('a file that is not text is named for what it is', (bytes, message) =>
  expect(rowsOf(ALL, csv(bytes))).rejects.toThrow(message),
);
