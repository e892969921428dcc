import path from 'node:path';
import { expect, test } from 'vitest';
import { errorText } from '#core/base';
import { readSettings } from '#platform/settings';
import { planQuery } from '#languages/stream-sql';
import { importJob } from './import-job.js';
import { GREENHOUSE, savedProject, SECRET } from '../testing/project-files.js';

function imported(changes: object, own = {}, file = '') {
  const lines: string[] = [];
  const usesOf = (query) => planQuery(query, { ...readSettings(), locale: {}, isKeyedByDevice: () => false });
  let choices;
  try {
    ({ choices } = importJob(path.join(savedProject({ ...GREENHOUSE, ...changes }), file), own, usesOf, (line) =>
      lines.push(line),
    ));
  } catch (error) {
    lines.push(errorText(error));
  }
  const said = lines.join('\n');
  expect(said).not.toContain(SECRET.slice(0, 6));
  return { choices, said };
}
const config = (members: object) => ({ 'JobConfig.json': members });
const probes = (members: object) => ({ 'Inputs/probes.json': { ...GREENHOUSE['Inputs/probes.json'], ...members } });

test.each(['', 'asaproj.json'])('an IoT Hub is telemetry, and no sample becomes reference data (%j)', (file) => {
  expect(imported({}, {}, file).choices).toEqual({
    input: { Probes: 'telemetry' },
    function: { percent: 'function main(share) { return share * 100; }' },
    policy: 'drop',
    outOfOrder: 2,
    lateArrival: -1,
  });
});

test.each([
  [config({}), {}, ['adjust', 0, -1]],
  [config({ eventsLateArrivalMaxDelayInSeconds: 0, EventsOutOfOrderPolicy: null }), {}, ['adjust', 0, 0]],
  [{ 'JobConfig.json': undefined }, {}, ['adjust', 0, 5]],
  [{}, { policy: 'adjust', outOfOrder: 0, lateArrival: 9 }, ['adjust', 0, 9]],
  [{}, { policy: 'exact' }, ['exact', 2, undefined]],
])('the time settings of %j with the options %j', (changes, own, expected) => {
  const { policy, outOfOrder, lateArrival } = imported(changes, own).choices;
  expect([policy, outOfOrder, lateArrival]).toEqual(expected);
});

test('options outrank the project in any letter case, and leave nothing to list', () => {
  const own = { input: { PROBES: 'a' }, reference: { Beds: 'b' }, output: { DRY: 'c' }, function: { Percent: 'd' } };
  const { choices, said } = imported({}, own);
  expect([choices.input, choices.function]).toEqual([own.input, own.function]);
  expect(said).toBe('Time settings: --policy drop --out-of-order 2 --late-arrival -1');
});

test('a folder needs no manifest', () => {
  const { choices } = imported({ 'asaproj.json': undefined, ...probes({ ScriptType: 'Input' }) });
  expect(choices).toMatchObject({ input: { Probes: 'telemetry' }, policy: 'drop' });
});

test.each([
  [{}, /"dry" goes to the stream .* not to Azure's SQL Database.* --output dry=TARGET/],
  [{}, /"beds" is the data set .* sample is used only with --reference beds=\S+LocalInputs\/beds.csv/],
  [probes({ DataSourceType: 'Event Hub' }), /not Azure's Event Hub.* --input probes=STREAM/],
  [probes({ Serialization: { Type: 'Avro' } }), /"probes" is Avro/],
  [probes({ CompressionType: 'GZip' }), /packed with GZip/],
  [probes({ PartitionKey: 'bed' }), /partition key bed/],
  [{ 'Outputs/dry.json': { Name: 'dry', Serialization: { Type: 'Parquet' } } }, /"dry" is Parquet/],
  [{ 'Outputs/dry.json': undefined }, /Outputs\\dry.json is listed in the project, but is not there/],
  [{ 'Outputs/old.json': { Name: 'old', ScriptType: 'Output' } }, /does not use them: old/],
  [{ 'Inputs/code.json': { ScriptType: 'CustomCode' } }, /code.json \(CustomCode\) has no counterpart/],
  [{ 'Greenhouse.asaql': 'SELECT * INTO Commands FROM probes' }, /"Commands" goes to devices/],
  [
    {
      'Greenhouse.asaql': 'SELECT udf.score(1) AS s FROM probes',
      'Functions/score.json': { ScriptType: 'MLFunction' },
    },
    /"score" \(MLFunction\) has no JavaScript source.* --function score=FILE/,
  ],
  [
    {
      'Greenhouse.asaql': 'SELECT a FROM probes UNION SELECT a FROM more',
      'Inputs/more.json': { Name: 'more', DataSourceType: 'IoT Hub', ScriptType: 'Input' },
    },
    /Probes and more all read the same events/,
  ],
  [{ 'Functions/percent.js.json': { OutputType: 'bigint' } }, /declared to give bigint/],
  [config({ CompatibilityLevel: '1.0' }), /CompatibilityLevel is 1.0.* lower case/],
  [config({ OutputErrorPolicy: 'Stop' }), /OutputErrorPolicy is Stop.* dead letter/],
  [config({ DataLocale: 'de-DE' }), /DataLocale is de-DE/],
  [config({ EventsOutOfOrderMaxDelayInSeconds: -1 }), /without limit.* --out-of-order SECONDS/],
  [{ 'Greenhouse.asaql': 'SELECT FROM' }, /--output dry=TARGET.*Line 1, column 8/s],
])('lists what it cannot map: %j', (changes, finding) => {
  expect(imported(changes).said).toMatch(finding);
});

test.each([
  [{ 'Outputs/dry.json': `{"Password": ${SECRET}}` }, /dry.json is not valid JSON/],
  [{ 'Outputs/dry.json': `{\n"Password": "${SECRET}",}` }, /dry.json is not valid JSON at line 2/],
  [config({ EventsOutOfOrderPolicy: SECRET }), /JobConfig.json. EventsOutOfOrderPolicy: .*adjust/],
  [{ 'Greenhouse.asaql': undefined }, /names the script greenhouse.asaql, which is not in/],
  [{ 'asaproj.json': undefined, 'Greenhouse.asaql': undefined }, /holds no Stream Analytics script/],
  [{ 'asaproj.json': undefined, 'other.asaql': '' }, /several scripts/],
])('refuses %j', (changes, error) => {
  expect(imported(changes)).toEqual({ choices: undefined, said: expect.stringMatching(error) });
});

test.each([
  { Name: 'beds', DataSourceType: 'Local Input', Serialization: { Type: 'Csv' } },
  { Name: null, InputAlias: '' },
])("a local input's file may be %j", (members) => {
  const file = { ...members, FilePath: 'beds.csv', ScriptType: 'InputMock' };
  const { choices, said } = imported({ 'LocalInputs/Local_beds.json': file });
  expect(choices).toEqual(imported({}).choices);
  expect(said).toMatch(/Its local sample is used only with --reference beds=.*beds.csv/);
});

test('an input or output with no name has that of its file', () => {
  const { choices, said } = imported({
    ...probes({ Name: '' }),
    'Outputs/dry.json': { ScriptType: 'Output' },
    'Outputs/draft.json': Buffer.from('\ufeff{"ScriptType":"Output"}', 'utf16le'),
  });
  expect(choices.input).toEqual({ probes: 'telemetry' });
  expect(said).toContain('Left out, since the query does not use them: draft.');
});

test('seconds may be in quotes', () => {
  expect(imported(config({ EventsOutOfOrderMaxDelayInSeconds: '7' })).choices.outOfOrder).toBe(7);
});
