import { readFileSync } from 'node:fs';
import path from 'node:path';
import { parquetReadObjects } from 'hyparquet';
import { expect, test } from 'vitest';
import { typed } from '#testing';
import { useSharedHub } from '#testing/vitest';

const hub = useSharedHub();
const BERLIN = ['--time-zone', 'Europe/Berlin'];

/** In Berlin they lie at the end of September, around the hour that October repeats, and just after that day. */
async function readings() {
  const set = await hub.define(
    ['Sensor String indexed', 'At DateTime indexed', 'Value Decimal', 'Note String'].map((words) => typed(words)),
  );
  await set.post(
    [
      ['a', '2026-09-30T21:59:00Z', 100],
      ['a', '2026-10-25T00:10:00Z', 1],
      ['a', '2026-10-25T00:50:00Z', 2],
      ['a', '2026-10-25T01:10:00Z', 6],
      ['=b', '2026-10-25T22:59:00Z', -5],
      ['=b', '2026-10-25T23:00:00Z', 7],
    ].map(([Sensor, At, Value]) => ({ Sensor, At, Value })),
  );
  await set.caughtUp();
  return set;
}

const linesOf = ({ stdout, stderr }) => (stdout || stderr).trim().split(/\r?\n/);

test('a report gives each series’ periods in local time', async () => {
  const { name } = await readings();
  const report = async (...options) => linesOf(await hub.cli('dataset', 'report', name, ...BERLIN, ...options));
  const [hours, weeks, months, misspelt, noDay, reversed, workbook] = await Promise.all([
    report('--from', '2026-10-25', '--to', '2026-10-25'),
    report('--per', 'week', '--filter', 'Value lt 100'),
    report('--per', 'month', '--by', ''),
    report('--values', 'Valeu'),
    report('--to', '2026-02-30'),
    report('--from', '2026-10-26', '--to', '2026-10-25'),
    report('--out', path.join(hub.data, 'report.xlsx')),
  ]);
  expect(hours).toEqual([
    'Sensor,Start,UtcOffsetMinutes,Value_Lowest,Value_Mean,Value_Highest,Readings',
    `"'=b","2026-10-25 23:00:00",60,-5,-5,-5,1`,
    '"a","2026-10-25 02:00:00",120,1,1.5,2,2',
    '"a","2026-10-25 02:00:00",60,6,6,6,1',
  ]);
  expect(weeks.slice(1)).toEqual([`"'=b",2026-10-19,-5,-5,-5,1`, `"'=b",2026-10-26,7,7,7,1`, '"a",2026-10-19,1,3,6,3']);
  expect(months).toEqual([
    'Year,Month,Value_Lowest,Value_Mean,Value_Highest,Readings',
    '2026,9,100,100,100,1',
    '2026,10,-5,2.2,7,5',
  ]);
  expect(misspelt.join()).toMatch(/"Valeu" is not among the values.*Did you mean "Value"/);
  expect(noDay.join()).toMatch(/Expected a day/);
  expect(reversed.join()).toMatch(/begin at 2026-10-26, after its end/);
  expect(workbook.join()).toMatch(/no Excel workbooks/);
});

test('a report gives way to a series that has the name of one of its columns', async () => {
  const set = await hub.define(['Day String indexed', 'At DateTime indexed'].map((words) => typed(words)));
  await set.post({ Day: 'x', At: '2026-10-25T23:00:00Z' });
  await set.caughtUp();
  expect(linesOf(await hub.cli('dataset', 'report', set.name, '--per', 'day', ...BERLIN))).toEqual([
    'Day,Day_,Readings',
    '"x",2026-10-26,1',
  ]);
});

test('a Boolean is reported if it is asked for, as the share of readings in which it holds', async () => {
  const set = await hub.define(['At DateTime indexed', 'Open Boolean'].map((words) => typed(words)));
  await set.post([true, false, false, false].map((Open, minute) => ({ At: `2026-10-25T12:0${minute}:00Z`, Open })));
  await set.caughtUp();
  const lines = linesOf(await hub.cli('dataset', 'report', set.name, '--per', 'year', '--values', 'Open'));
  expect(lines).toEqual(['Year,Open_Lowest,Open_Mean,Open_Highest,Readings', '2026,0,0.25,1,4']);
});

test('each series’ last values are one command', async () => {
  const { name } = await readings();
  const last = async (...options) =>
    linesOf(await hub.cli('dataset', 'last', name, ...BERLIN, ...options)).map((line) => line.split(/ +/).slice(0, 3));
  const [all, filtered] = await Promise.all([last(), last('--filter', 'Value gt 50')]);
  expect(all).toEqual([
    ['Sensor', 'At', 'Value'],
    ['=b', '2026-10-26T00:00:00+01:00', '7'],
    ['a', '2026-10-25T02:10:00+01:00', '6'],
  ]);
  expect(filtered.slice(1)).toEqual([['a', '2026-09-30T23:59:00+02:00', '100']]);
});

test('rows and reports go to Parquet, by the name of the file or by Accept', async () => {
  const { name } = await readings();
  const saved = async (verb, ...options) => {
    const out = path.join(hub.data, `${name}-${verb}.parquet`);
    await hub.cli('dataset', verb, name, '--out', out, '--filter', 'Value eq 6', ...options);
    return parquetReadObjects({ file: new Uint8Array(readFileSync(out)).buffer });
  };
  const [rows, hours] = await Promise.all([saved('export'), saved('report', ...BERLIN)]);
  expect(rows).toMatchObject([{ Sensor: 'a', At: new Date('2026-10-25T01:10:00Z'), Value: 6, Note: null }]);
  expect(hours).toMatchObject([{ Start: new Date('2026-10-25T01:00:00Z'), Value_Mean: 6, Readings: 1n }]);

  const accept = 'application/vnd.apache.parquet';
  const { headers, text } = await hub.request('GET', `/odata/${name}`, undefined, { accept });
  expect([headers.get('content-type'), text.slice(0, 4), text.slice(-4)]).toEqual([accept, 'PAR1', 'PAR1']);
});
