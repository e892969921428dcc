import { expect, test } from 'vitest';
import { range, typed } from '#testing';
import { useSharedHub } from '#testing/vitest';

const hub = useSharedHub();

/** These are the changes of the clocks in Berlin, and in Havana, where the hour after midnight is repeated. */
const CHANGES = ['2026-03-29T01:00:00Z', '2026-10-25T01:00:00Z', '2026-11-01T05:00:00Z'];
const HALF_HOUR_MS = 1_800_000;

async function halfHours() {
  const set = await hub.define(['At DateTime indexed', 'Day Date', 'Seen DateTime[]'].map((words) => typed(words)));
  const times = CHANGES.flatMap((change) => range(120).map((n) => Date.parse(change) + (n - 60) * HALF_HOUR_MS));
  await set.post(times.map((ms) => new Date(ms).toISOString()).map((At) => ({ At, Day: At.slice(0, 10), Seen: [At] })));
  await set.caughtUp();
  return set;
}

const PERIODS = [
  ['Europe/Berlin', 'PT1H', '2026-10-25', 4, ['00:00+02:00 2', '01:00+02:00 2', '02:00+02:00 2', '02:00+01:00 2']],
  ['Europe/Berlin', 'PT1H', '2026-03-29', 3, ['00:00+01:00 2', '01:00+01:00 2', '03:00+02:00 2']],
  ['Europe/Berlin', 'PT2H', '2026-10-25', 3, ['00:00+02:00 4', '02:00+02:00 6', '04:00+01:00 4']],
  ['Europe/Berlin', 'PT2H', '2026-03-29', 3, ['00:00+01:00 4', '03:00+02:00 2', '04:00+02:00 4']],
  ['Europe/Berlin', 'PT3H', '2026-03-29', 2, ['00:00+01:00 4', '03:00+02:00 6']],
  ['Europe/Berlin', 'PT3H', '2026-10-25', 2, ['00:00+02:00 8', '03:00+01:00 6']],
  ['Europe/Berlin', 'P1D', '2026-03-29', 9, ['00:00+01:00 46']],
  ['Europe/Berlin', 'P1D', '2026-10-25', 9, ['00:00+02:00 50']],
  ['America/Chicago', 'PT90M', '2026-11-01', 2, ['00:00-05:00 4', '01:30-05:00 4']],
  ['America/Havana', 'P1D', '2026-11-01', 9, ['00:00-04:00 50']],
  ['Asia/Kathmandu', 'PT1H', '2026-10-25', 2, ['00:00+05:45 2', '01:00+05:45 2']],
  ['UTC', 'PT8H', '2026-10-25', 9, ['00:00Z 16', '08:00Z 16', '16:00Z 16']],
];

test('periods follow the zone’s clock through its changes', async () => {
  const set = await halfHours();
  for (const [zone, length, day, top, periods] of PERIODS) {
    const rows = await set.read(
      `timeZone=${zone}&$top=${top}&$apply=filter(At ge ${day} and date(At) le ${day})` +
        `/compute(bin(At,duration'${length}') as T)/groupby((T),aggregate($count as N))`,
    );
    expect(
      rows.map(({ T, N }) => `${T} ${N}`),
      `${zone} ${length}`,
    ).toEqual(periods.map((it) => `${day}T${it.replace(/^.{5}/, '$&:00')}`));
  }
});

test('shifts begin at the same time of the day, so a night has 7 or 9 hours', async () => {
  const set = await halfHours();
  const shifts = await set.read(
    `timeZone=Europe/Berlin&$apply=compute(bin(At,duration'PT8H',duration'PT6H') as T)/groupby((T),aggregate($count as N))`,
  );
  const halves = Object.fromEntries(shifts.map(({ T, N }) => [T, N]));
  expect(halves).toMatchObject({
    '2026-03-28T22:00:00+01:00': 14,
    '2026-03-29T06:00:00+02:00': 16,
    '2026-10-24T22:00:00+02:00': 18,
    '2026-10-25T06:00:00+01:00': 16,
  });
});

test('parts of a time, and days beside it, are on the zone’s clock', async () => {
  const set = await halfHours();
  const values = [
    ['day(At)', 24],
    ['hour(At)', 21],
    ['minute(At)', 30],
    ['date(At)', '2026-10-24'],
    ['time(At)', '21:30:00.000000'],
    ['totaloffsetminutes(At)', -150],
    ['day(Day)', 25],
    ['hour(Day)', 0],
    ['At lt Day', true],
    ['totalseconds(Day sub At)', 9000],
    ["Day add duration'PT6H'", '2026-10-25T06:00:00-02:30'],
    ["(At add duration'PT2H30M') in (2026-10-25)", true],
    ["bin(At,duration'P7D')", '2026-10-19T00:00:00-02:30'],
    ["bin(Day,duration'PT1H')", '2026-10-25T00:00:00-02:30'],
    ["bin(null,duration'P1D')", null],
  ];
  const computed = values.map(([expression], place) => `${expression} as V${place}`);
  const [row] = await set.read(
    `timeZone=America/St_Johns&$apply=filter(At eq 2026-10-25T00:00:00Z)/compute(${computed.join()})`,
  );
  expect(values.map(([expression], place) => [expression, row[`V${place}`]])).toEqual(values);
  expect(row).toMatchObject({ At: '2026-10-24T21:30:00-02:30', Day: '2026-10-25', Seen: [row.At] });
});

test('next links and CSV keep the zone', async () => {
  const set = await halfHours();
  const path = `/odata/${set.name}?timeZone=Europe/Berlin&$select=At&$orderby=At&$filter=At ge 2026-10-25 and hour(At) eq 2&$top=4`;
  const first = JSON.parse((await hub.request('GET', path, undefined, { prefer: 'odata.maxpagesize=2' })).text);
  const { pathname, search } = new URL(first['@odata.nextLink']);
  const second = JSON.parse((await hub.request('GET', pathname + search)).text);
  expect([...first.value, ...second.value].map(({ At }) => At.slice(11))).toEqual([
    '02:00:00+02:00',
    '02:30:00+02:00',
    '02:00:00+01:00',
    '02:30:00+01:00',
  ]);
  expect((await hub.request('GET', `${path}&$format=csv`)).text).toContain('2026-10-25T02:30:00.000000+01:00');
});
