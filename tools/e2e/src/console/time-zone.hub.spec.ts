import { expect, test } from 'vitest';
import { typed } from '#testing';
import { useSharedHub } from '#testing/vitest';
import { useVisitor } from './browser.js';
import { activate, choose } from './keyboard.js';

const hub = useSharedHub();
const me = useVisitor(hub);

test('grids, filters and charts share the chosen zone, a date stays its day, and keys read a chart', async () => {
  const set = await hub.define(['day Date', 'at DateTime', 'kwh Decimal'].map(typed), { timeProperty: 'day' });
  await set.post([1, 2, 3].map((n) => ({ day: `2026-12-0${n}`, at: `2026-12-0${n}T02:00:00.25Z`, kwh: n })));
  await set.caughtUp();
  await me.page.goto(`/console/data-sets/${set.name}`);
  await me.see('2026-12-03 07:30:00.25');
  await choose((await me.menu()).getByLabel('Time zone of the console'), 'America/New_York');
  await me.see('2026-12-02 21:00:00.25', me.row('2026-12-03'));
  await me.page.reload();
  await me.see('Times are in America/New_York');
  await me.inspect('zone-grid');

  await me.tab('Chart');
  const chart = me.page.getByRole('group', { name: 'Chart of kwh' });
  const plot = chart.locator('.u-over');
  await me.see('latest', chart);
  await me.press('kwh', chart);
  await chart.locator('.u-series.u-off').waitFor();
  await me.press('kwh', chart);
  await me.inspect('zone-chart');
  await expect
    .poll(async () => {
      await plot.hover({ position: { x: (await plot.boundingBox()).width - 3, y: 50 } });
      return chart.locator('.u-value').allTextContents();
    })
    .toEqual(['2026-12-03', '3']);
  for (const [key, ...legend] of [
    ['Home', '2026-12-01', '1'],
    ['ArrowRight', '2026-12-02', '2'],
    ['End', '2026-12-03', '3'],
    ['ArrowRight', '2026-12-03', '3'],
    ['Escape', 'latest', '3'],
    ['ArrowLeft', '2026-12-03', '3'],
    ['ArrowLeft', '2026-12-02', '2'],
  ]) {
    await (key === 'Home' ? activate(chart, key) : me.page.keyboard.press(key));
    await expect.poll(() => chart.locator('.u-value').allTextContents()).toEqual(legend);
  }
  await me.shoot('chart-by-keyboard');

  await me.tab('Data');
  await me.open('Filter');
  await me.fill({ Column: 'at', Comparison: '>', Value: '2026-12-01T22:00' });
  await me.confirm('Apply');
  await me.see('at > 2026-12-01 22:00:00');
  await me.see('1 to 1 of 1 row');
  expect(me.complaints).toEqual([]);
});
