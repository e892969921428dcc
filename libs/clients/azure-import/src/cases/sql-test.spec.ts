import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { BIN, run } from '#testing';
import { GREENHOUSE, savedProject } from '../testing/project-files.js';

const probes = { InputAlias: 'Probes', Type: 'Data Stream', Format: 'JSON', FilePath: 'Data\\Probes.json' };
const beds = { InputAlias: 'beds', Type: 'Reference data', Format: 'csv', FilePath: '..\\localinputs\\beds.csv' };
const dry = { OutputAlias: 'DRY', FilePath: 'data/dry.json', Required: true };
const aCase = (Name: string, changes?: object) => ({
  Name,
  Inputs: [probes, beds],
  ExpectedOutputs: [dry],
  ...changes,
});
const expecting = (changes: object) => ({ ExpectedOutputs: [{ ...dry, ...changes }] });
const reading = (changes: object) => ({ Inputs: [{ ...probes, ...changes }, beds] });

const project = (TestCases: object[], Script = '..\\greenhouse.asaql', more?: object) =>
  savedProject({
    ...GREENHOUSE,
    'Test/testConfig.json': { Script, TestCases },
    // The second is an hour out of order, and the project's policy is Drop.
    'Test/data/probes.json': [
      { bed: 'north', moisture: 0.07, time: '2030-05-01T09:00:00Z' },
      { bed: 'south', moisture: 0.2, time: '2030-05-01T08:00:00Z' },
    ],
    'Test/data/dry.json': `{"crop":"kale","moisture":7,"seen":"2030-05-01T11:00:00+02:00"}\r
      {"crop":"leek","moisture":20.0,"seen":"2030-05-01T08:00:00Z"}`,
    'Test/data/other.json': [
      { crop: 'leek', moisture: 20 },
      { crop: 'kale', moisture: 7 },
    ],
    'Test/data/wet.json': '{"bed":"north","moisture":0.9,"time":"2030-05-01T09:00:00Z"}\n{"bed":"north","time":"soon"}',
    ...more,
  });
const sqlTest = (...words: string[]) => run(process.execPath, [BIN, 'sql', 'test', ...words]);

test.each(['', 'asaproj.json', 'Test', 'Test/testConfig.json'])('finds the cases from %j', async (target) => {
  expect(await sqlTest(path.join(project([aCase('dry beds')]), target))).toEqual({
    code: 0,
    stdout: 'PASS dry beds\n1 of 1 case passed.\n',
    stderr: '',
  });
});

test.each([
  ['', /^$/],
  ['C:\\Users\\ann\\garden\\greenhouse.asaql', /is not there, so .*Greenhouse.asaql is used/],
  ['/builds/17/garden/Greenhouse.asaql', /is not there, so .*Greenhouse.asaql is used/],
])('finds the script %j', async (script, remark) => {
  expect(await sqlTest(project([aCase('a')], script))).toMatchObject({
    code: 0,
    stderr: expect.stringMatching(remark),
  });
});

test('a configuration outside the project finds its functions by the script', async () => {
  const [garden, elsewhere] = [project([]), savedProject({})];
  const absolute = (entry, file) => ({ ...entry, FilePath: path.join(garden, file) });
  const Inputs = [absolute(probes, 'Test/data/probes.json'), absolute(beds, 'LocalInputs/beds.csv')];
  const TestCases = [aCase('a', { Inputs, ExpectedOutputs: [absolute(dry, 'Test/data/dry.json')] })];
  const config = path.join(elsewhere, 'cases.json');
  writeFileSync(config, JSON.stringify({ Script: path.join(garden, 'Greenhouse.asaql'), TestCases }));
  expect(await sqlTest(config)).toMatchObject({ code: 0, stderr: '' });
});

test('each case is judged apart', async () => {
  const wet = reading({ FilePath: 'data/wet.json' });
  const cases = [
    [expecting({ FilePath: 'data/other.json', IgnoreFields: ['Seen'] }), /^PASS 0\n$/],
    [expecting({ FilePath: '', Required: false }), /^PASS/],
    [{ ...wet, ...expecting({ FilePath: '/dev/null' }) }, /^PASS/],
    [{ ...wet, ExpectedOutputs: [] }, /^PASS.*1 row failed.*probes, line 2, in "probes": .*"soon"/s],
    [{ ExpectedOutputs: [] }, /^FAIL.*2 rows unexpected in "dry"/s],
    [
      expecting({ FilePath: 'data/other.json' }),
      /^FAIL.*2 rows missing from "dry":\n +\{"crop":"leek".*2 rows unexpected/s,
    ],
    [expecting({ FilePath: 'data/gone.json' }), /^FAIL.*names data\/gone.json, which is not there/s],
    [expecting({ FilePath: null }), /^FAIL.*required, and has no FilePath/s],
    [expecting({ OutputAlias: 'dri' }), /^FAIL.*no output "dri". Did you mean "dry"/s],
    [reading({ Format: 'Avro' }), /^FAIL.*is Avro, which cannot be read/s],
    [{ Inputs: [probes] }, /^FAIL.*reads "beds", and "Inputs" has no FilePath/s],
  ] as const;
  const { code, stdout, stderr } = await sqlTest(project(cases.map(([changes], index) => aCase(`${index}`, changes))));
  expect(stdout.split(/^(?=PASS|FAIL)/m)).toEqual(cases.map(([, report]) => expect.stringMatching(report)));
  expect([code, stderr]).toEqual([1, '7 cases failed.\n']);
});

test('--json gives the rows, of an aggregate from the project and a function from an option', async () => {
  const folder = project([aCase('count', { ExpectedOutputs: [] })], '', {
    'Greenhouse.asaql': `SELECT uda.tally(bed) AS n, udf.PERCENT(1) AS p INTO dry
      FROM probes TIMESTAMP BY time GROUP BY TumblingWindow(day, 1)`,
    'Functions/tally.js': `function main() {
      this.init = function () { this.n = 0; };
      this.accumulate = function () { this.n++; };
      this.computeResult = function () { return this.n; };
    }`,
    'stub.js': 'function main() { return 5; }',
  });
  const { code, stdout } = await sqlTest(folder, '--json', '--function', `Percent=${folder}/stub.js`);
  const outputs = [{ output: 'dry', missing: [], unexpected: [{ n: 2, p: 5 }] }];
  expect([code, JSON.parse(stdout)]).toEqual([
    1,
    { passed: 0, failed: 1, cases: [{ name: 'count', passed: false, outputs, failedRows: [] }] },
  ]);
});

test.each([
  [{ 'Test/testConfig.json': undefined }, /has none of testConfig.json/],
  [{ 'Test/testConfig.json': { TestCases: [] } }, /TestCases: Expected at least one case/],
  [{ 'Greenhouse.asaql': 'SELECT FROM' }, /^Line 1, column 8/],
])('refuses %j', async (more, error) => {
  expect(await sqlTest(project([aCase('a')], '', more))).toEqual({
    code: 1,
    stdout: '',
    stderr: expect.stringMatching(error),
  });
});
