import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { typed } from '#testing';
import { useSharedHub } from '#testing/vitest';
import { useVisitor } from './browser.js';

const hub = useSharedHub();
const me = useVisitor(hub);

async function downloadBy(action) {
  const [download] = await Promise.all([me.page.waitForEvent('download'), action()]);
  return [download.suggestedFilename(), readFileSync(await download.path(), 'utf8')];
}

test('a data set’s page gives a report of the filtered rows in local time, and the rows as Parquet', async () => {
  const set = await hub.define(
    ['Sensor String indexed', 'At DateTime indexed', 'Celsius Decimal'].map((words) => typed(words)),
  );
  await set.post([
    { Sensor: 'a', At: '2030-07-01T22:10:00Z', Celsius: -20 },
    { Sensor: 'a', At: '2030-07-01T22:20:00Z', Celsius: -17 },
    { Sensor: 'b', At: '2030-07-01T22:20:00Z', Celsius: 4 },
  ]);
  await set.caughtUp();
  await me.page.goto(`/console/data-sets/${set.name}?filter=Celsius lt 0`);
  await me.open('Report');
  await me.see('for each Sensor, by At, where Celsius < 0');
  await me.fill({ 'Time zone': 'Europe/Berlin' });
  await me.inspect('report');
  const [name, csv] = await downloadBy(() => me.confirm('Download'));
  expect(name).toBe(`${set.name}.csv`);
  expect(csv.trim().split('\r\n').slice(1)).toEqual(['"a","2030-07-02 00:00:00",120,-20,-18.5,-17,2']);

  expect(await downloadBy(() => me.follow('Parquet'))).toEqual([`${set.name}.parquet`, expect.stringMatching(/^PAR1/)]);
});
