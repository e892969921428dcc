import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { eventually, range, unique } from '#testing';
import { useSharedHub } from '#testing/vitest';
import { useVisitor } from './browser.js';

const hub = useSharedHub();
const me = useVisitor(hub);

const alarmsOf = (rule) => hub.get(`/api/alarms?rule=${rule}`);

/** Gives new devices, and a rule that covers just them. */
async function watchFreezers(count) {
  const rule = unique('too-warm');
  const devices = await Promise.all(range(count).map(() => hub.connectedDevice(unique('freezer'))));
  const ids = devices.map(({ id }) => `'${id}'`).join();
  await hub.post('/api/alarm-rules', {
    name: rule,
    when: 'Temp > -18',
    devices: `deviceId IN [${ids}]`,
    severity: 'critical',
  });
  return { rule, devices, warm: (device, Temp = -12.5) => device.send({ Temp }) };
}

test('alarms come in live, are counted in the frame, and are acknowledged together with a note', async () => {
  const { rule, devices, warm } = await watchFreezers(4);
  const [first, second, third, late] = devices;
  await me.page.goto(`/console/alarms?rule=${rule}`);
  await me.see('No alarm matches');
  for (const device of [first, second, third]) await warm(device);
  await eventually(async () => expect(await me.cells('Alarms', 3)).toHaveLength(3));
  const { active } = await hub.get('/api/alarms/counts');
  await me.page
    .getByRole('banner')
    .getByRole('link', { name: `${active} active alarms` })
    .waitFor();

  await me.row(first.id).getByRole('checkbox').press('Space');
  await me.inspect('alarms');
  await me.open('Acknowledge selected');
  await me.fill({ Note: 'The door was open' });
  await me.confirm('Acknowledge');
  await me.see('Active, acknowledged', me.row(first.id));

  await me.fill({ Show: 'Not acknowledged' });
  await me.row(first.id).waitFor({ state: 'detached' });
  await me.open('Acknowledge all');
  await warm(late);
  await me.row(late.id).waitFor();
  await me.confirm('Acknowledge');
  await me.see('Acknowledged 2 alarms.');
  const answers = (await alarmsOf(rule)).map(({ deviceId, acknowledgedBy, note }) => [
    deviceId,
    [Boolean(acknowledgedBy), note],
  ]);
  expect(Object.fromEntries(answers)).toEqual({
    [first.id]: [true, 'The door was open'],
    [second.id]: [true, null],
    [third.id]: [true, null],
    [late.id]: [false, null],
  });

  await me.page.reload();
  await eventually(async () => expect(await me.cells('Alarms', 3)).toEqual([late.id]));
  for (const [name, text] of [
    ['Alarms as CSV', late.id],
    ['History as CSV', 'The door was open'],
  ]) {
    const [download] = await Promise.all([me.page.waitForEvent('download'), me.follow(name)]);
    expect(readFileSync(await download.path(), 'utf8')).toContain(text);
  }
});

test("an alarm shows on the overview and on its device's page, is shelved, and keeps its cause, peak and history", async () => {
  const {
    rule,
    devices: [device],
    warm,
  } = await watchFreezers(1);
  await warm(device);
  await me.page.goto('/');
  await me.see(device.id, me.panel('Active alarms'));
  await me.see('Alarm rules', me.panel('Flow'));
  await me.inspect('overview-with-alarms');
  await me.page.goto(`/console/devices/${device.id}`);
  await me.see(`Limit of ${rule}`, me.panel('Readings'));
  await me.inspect('device-with-alarm');
  await me.follow('Temp is -12.5, which is above -18.');
  await me.see('-12.5', me.panel('Cause'));

  await me.open('Shelve');
  await me.fill({ For: '4 hours', Note: 'It is being <b>defrosted</b>' });
  await me.confirm('Shelve');
  await me.see('It is being <b>defrosted</b>', me.panel('History'));
  const [{ shelvedUntil }] = await alarmsOf(rule);
  expect((Date.parse(shelvedUntil) - Date.now()) / 3_600_000).toBeCloseTo(4, 1);
  await me.inspect('alarm');
  await me.press('End the shelving');
  await me.see('Unshelved', me.panel('History'));

  await warm(device, -3.25);
  await warm(device, -21);
  await me.see('Cleared', me.panel('History'));
  expect(await me.front.textContent()).toContain('Limit-18Peak-3.25');
  await me.follow(device.id);
  await me.tab('Alarms');
  await me.press('Acknowledge', me.row(rule));
  await me.see('Cleared, acknowledged', me.row(rule));
});

test('an alarm that no event will clear is ended with a note', async () => {
  const { rule, devices, warm } = await watchFreezers(1);
  await warm(devices[0]);
  await me.page.goto(`/console/alarms?rule=${rule}`);
  await me.follow('Temp is -12.5, which is above -18.');
  await me.open('End');
  await me.fill({ Note: 'The sensor was removed' });
  await me.confirm('End');
  await me.see('The sensor was removed', me.panel('History'));
  expect(await alarmsOf(rule)).toMatchObject([{ state: 'cleared' }]);
});

test('a policy that only reads data sees alarms, and is offered no answer and no rule', async () => {
  const {
    rule,
    devices: [device],
    warm,
  } = await watchFreezers(1);
  await warm(device);
  const policy = await hub.post('/api/policies', { name: unique('auditor'), permissions: ['DataRead'] });
  const you = await me.colleague();
  await you.page.goto(`/console/alarms?rule=${rule}`);
  await you.signIn(policy.name, policy.primaryKey);
  await you.row(device.id).waitFor();
  expect(await you.front.textContent()).not.toMatch(/Acknowledge|selected/);
  expect(await you.page.getByRole('navigation').textContent()).not.toContain('Alarm rules');
  await you.follow('Temp is -12.5, which is above -18.');
  await you.panel('History').waitFor();
  expect(await you.front.getByRole('button').count()).toBe(0);
  expect(you.complaints).toEqual([]);
});
