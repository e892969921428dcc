import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { gzipSync } from 'node:zlib';
import { afterAll, expect, test } from 'vitest';
import { BIN, eventually, run, unique } from '#testing';
import { useSharedHub } from '#testing/vitest';

const hub = useSharedHub();
const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'tidegate-sql-'));
afterAll(() => fs.rmSync(folder, { recursive: true }));

const file = (name, content) => (fs.writeFileSync(path.join(folder, name), content), path.join(folder, name));
const sql = (verb, query, ...args) =>
  run(process.execPath, [BIN, 'sql', verb, file('query.sql', query), ...args], { cwd: folder });

const MEANS =
  'SELECT room, AVG(heat) AS mean, System.Timestamp() AS until FROM feed TIMESTAMP BY at GROUP BY room, TumblingWindow(hour, 1)';
const EVENTS = [
  { at: '2030-01-31T08:10:00Z', room: 'Küche', heat: 20.5 },
  { at: '2030-01-31T08:20:00Z', room: 'Küche', heat: 1021.5 },
];
const LINES = EVENTS.map((event) => JSON.stringify(event)).join('\n');

test.each([
  ['events.json', JSON.stringify(EVENTS, null, 2)],
  ['events.jsonl.gz', gzipSync(LINES)],
  ['events.csv', 'at,room,heat\n2030-01-31T08:10:00Z,Küche,20.5\n2030-01-31T08:20:00Z,Küche,1021.5\n'],
  [
    'saved.csv',
    '\ufeffExport of March\r\n\r\nAT;Room;HEAT\r\n31.01.2030 08:10;Küche;20,5\r\n;;\r\n31.01.2030 08:20;Küche;1.021,5\r\n',
  ],
])('%s gives the same rows', async (name, content) => {
  expect(await sql('run', `\ufeff${MEANS}`, '--input', `Feed=${file(name, content)}`)).toMatchObject({
    code: 0,
    stdout: '{"room":"Küche","mean":521.0,"until":"2030-01-31T09:00:00.0000000Z"}\n',
  });
});

test('rows that cannot be used are named by their lines, and fail the run unless that is allowed', async () => {
  const input = [
    '--input',
    `feed=${file('bad.jsonl', `${LINES}\n{broken\n{"at":"2030-01-31T08:30:00Z","heat":"warm"}\n7\n`)}`,
  ];
  const { code, stdout, stderr } = await sql('run', MEANS, ...input);
  expect([code, stdout.split('\n').length]).toEqual([1, 2]);
  expect(stderr).toMatch(
    /line 3.*not JSON.*\n.*line 4.*not "warm".*\n.*line 5.*JSON object[^]*3 rows could not be used/,
  );
  expect((await sql('run', MEANS, ...input, '--allow-failures')).code).toBe(0);
});

test('what a chosen policy or a table keeps out is told and fails no run, and a query with no rows says why', async () => {
  const input = ['--input', `feed=${file('reversed.json', JSON.stringify([...EVENTS.toReversed(), {}]))}`];
  const { code, stderr } = await sql(
    'run',
    `CREATE TABLE feed (heat float) ${MEANS} HAVING COUNT(*) > 5`,
    ...input,
    '--policy',
    'drop',
  );
  expect([code, stderr]).toEqual([
    0,
    expect.stringMatching(
      /line 1.*"heat", which the event lacks[^]*gave no rows[^]*feed +3 +1 +0 +1 +0 +1\noutput +1 +0 +1/,
    ),
  ]);
});

test("an output's name never leads out of the folder, and a run that fails leaves no file", async () => {
  const query = 'SELECT room INTO [../a] FROM feed SELECT room INTO empty FROM feed WHERE 1 = 0';
  await sql('run', query, '--input', `feed=${file('cut.json', '[{}')}`, '--out', 'out');
  expect(fs.readdirSync(path.join(folder, 'out'))).toEqual([]);
  await sql('run', query, '--input', `feed=${file('whole.jsonl', LINES)}`, '--out', 'out');
  expect(fs.readdirSync(path.join(folder, 'out'))).toEqual(['..%2fa.jsonl', 'empty.jsonl']);
});

test('check names what only we accept, and explain says how a job would run', async () => {
  const query = 'WITH s AS (SELECT a FROM f),\nSELECT a FROM s';
  expect((await sql('check', query)).code).toBe(0);
  expect(await sql('check', query, '--azure')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('Line 1, column 28: A comma follows the last step.'),
  });
  expect((await sql('explain', MEANS)).stdout).toMatch(
    /output, from feed\n {2}GROUP BY room, TumblingWindow[^]*as one task\. GROUP BY in "output"/,
  );
});

test('the same file becomes a job, which is previewed, shown, changed and deleted', async () => {
  const [name, feed, output] = [unique('job'), await hub.addStream(), await hub.addStream()];
  const query = file('job.sql', 'SELECT udf.f(n.name) AS name FROM feed f JOIN names n ON f.room = n.room');
  const terms = [
    '--input',
    `feed=${feed}`,
    '--reference',
    `names=${file('names.csv', 'room,name\nKüche,kitchen\n')}`,
    '--function',
    `f=${file('f.js', 'function main(s) { return s + "!"; }')}`,
  ];
  await hub.post(`/api/streams/${feed}/events`, EVENTS[0]);
  expect((await hub.cli('job', 'preview', query, ...terms)).stdout).toBe('{"name":"kitchen!"}\n');
  expect((await hub.cli('job', 'create', name, query, ...terms)).stderr).toMatch(
    /--output output=STREAM.*\n {2}SELECT udf.*\n {2}\^+/,
  );
  expect((await hub.cli('job', 'create', name, query, ...terms, '--output', `output=${output}`)).code).toBe(0);
  await eventually(async () => expect(await hub.bodies(output)).toEqual([{ name: 'kitchen!' }]));
  expect(
    (await hub.cli('job', 'update', name, '--function', `F=${file('g.js', 'function main(s) { return s + "?"; }')}`))
      .code,
  ).toBe(0);
  await hub.post(`/api/streams/${feed}/events`, EVENTS[0]);
  await eventually(async () => expect(await hub.bodies(output)).toContainEqual({ name: 'kitchen?' }));
  expect((await hub.cli('job', 'show', name)).stdout).toMatch(/Lag: +0[^]*\noutput +2 +2 +0/);
  await hub.cli('job', 'delete', name);
  expect((await hub.cli('job', 'list')).stdout).not.toContain(name);
});
