import { expect, test, vi } from 'vitest';
import { lineOf } from './line';
import { binsQuestion, earlierQuestion, lastFilledQuestion, lastRowsQuestion, recentRowsQuestion } from './questions';
import { HOUR_MS } from './range';
import { isToldByLastRows, targetOf } from './target';

vi.hoisted(() => vi.stubGlobal('localStorage', { getItem: () => null }));

const NOW_MS = Date.parse('2030-01-31T08:00:00Z');
const TYPES = { Sensor: 'String', At: 'DateTime', Temp: 'Decimal', Room: 'String' };
const columns = Object.entries(TYPES).map(([name, dataType]) => ({ name, path: [name], dataType, array: false }));
const set = {
  name: 'Cold',
  properties: columns.map(({ name }, place) => ({ name, indexed: place < 2 })),
  feeds: [{ stream: 'telemetry' }],
  status: { dataSet: { name: 'Cold', columns, series: ['Sensor'], time: 'At' } },
};
const target = (source, devices) => targetOf({ field: 'Cold.Temp', ...source }, [set], devices);
const hourly = (of, needsLast) =>
  binsQuestion(of, { fromMs: 0, toMs: NOW_MS }, HOUR_MS, [{ Sensor: 'a' }], needsLast).$apply;
const live = { Sensor: 'live', At: '2030-01-31T07:00:00Z' };
const dead = { Sensor: 'dead', At: '2027-05-10T07:00:00Z' };

test('a sender that is no part of the key is looked for among the last rows alone', () => {
  expect(lastRowsQuestion(target({}, ['d1']), 5).$apply).toBe(
    "groupby((Sensor),topcount(1,At))/filter(_DeviceId in ('d1'))",
  );
  const trend = hourly({ ...target({ by: [] }, ['d1']), seriesOfDevices: [live, dead] });
  expect(trend).toMatch(/^filter\(Sensor in \('live','dead'\) and At ge/);
  expect(trend).not.toContain('_DeviceId');
});

test('a line of several series takes the last of their last rows', () => {
  expect(lastRowsQuestion(target({ by: [] }), 5).$apply).toBe('groupby((Sensor),topcount(1,At))/topcount(1,At)');
});

test.each([
  [{}, true],
  [{ by: [] }, true],
  [{ filter: "startswith(Sensor,'Temp''s') or Sensor in ('Room')" }, true],
  [{ by: ['Room'] }, false],
  [{ filter: 'Temp gt -100' }, false],
  [{ filter: "Sensor eq 'a' and _DeviceId eq 'b'" }, false],
])('whether the last rows tell %j: %s', (source, expected) => expect(isToldByLastRows(target(source))).toBe(expected));

test('a trend counts readings, and asks for no last value that would keep it from the summaries', () => {
  expect(hourly(target({}))).toContain('Temp with last as _Last,Temp with count as _Count');
  expect(hourly(target({ by: [] }))).not.toContain('with last');
  expect(hourly(target({ by: [] }), true)).toContain('with last');
});

test('each search of rows is bounded, and a silent series widens only its own', () => {
  const ofDead = "At ge 2027-05-09T00:00:00Z and Sensor in ('dead')";
  expect(lastFilledQuestion(target({}), [live, dead], NOW_MS).$apply).toContain(
    `filter((At ge 2030-01-30T00:00:00Z and Sensor in ('live') or ${ofDead}) and Temp ne null)`,
  );
  expect(recentRowsQuestion(target({ by: ['Room'] }), 5, [dead], NOW_MS).$apply).toBe(
    `filter((At ge 2030-01-30T00:00:00Z or ${ofDead}))/groupby((Room),topcount(1,At))`,
  );
  expect(earlierQuestion(target({}), dead, NOW_MS)).toMatchObject({
    $filter: "Sensor in ('dead') and At ge 2027-04-10T07:00:00Z and At lt 2030-01-31T08:00:00Z and Temp ne null",
    $top: 6,
  });
});

test('series whose long names differ anywhere stay apart', () => {
  const long = 'x'.repeat(45);
  const lines = [`${long}1`, `${long}2`, `${long}1${long}`, `${long}2${long}`].map((Sensor) =>
    lineOf(target({}), { Sensor }),
  );
  expect(new Set(lines.map(({ seriesId }) => seriesId)).size).toBe(4);
  expect(lines[0].series).not.toBe(lines[1].series);
});
