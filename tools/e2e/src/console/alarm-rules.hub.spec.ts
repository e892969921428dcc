import { expect, onTestFinished, test } from 'vitest';
import { eventually, range, typed, unique } from '#testing';
import { useSharedHub } from '#testing/vitest';
import { useVisitor } from './browser.js';

const hub = useSharedHub();
const me = useVisitor(hub);

const ruleNamed = (name) => hub.get(`/api/alarm-rules/${name}`);

test("a rule is made from a device's chart, is tried on its readings, and is then drawn on that chart", async () => {
  const device = await hub.connectedDevice(unique('freezer'));
  for (const Temp of [-21, -20, -14, -9.5, -19, -21, -16, -22]) await device.send({ Temp });
  await me.page.goto(`/console/devices/${device.id}`);
  await me.follow('New alarm rule');
  await me.press('Try it on last week');
  await me.see('Limit: Fill this in.');
  await me.fill({ Limit: '-18' });
  await me.see('-18', me.panel(`Readings of ${device.id}`));
  await me.press('Try it on last week');
  await me.see('It would have raised 2 alarms.');
  expect(await me.cells('Alarms that it would have raised', 4)).toEqual(['-9.5', '-16']);
  await eventually(async () => expect(await me.panel('Try it').locator('.chart-span').count()).toBe(2));
  await me.inspect('rule-from-chart');

  await me.fill({ Limit: '-15' });
  await me.see('Try it again to see the alarms.');
  expect(await me.panel('Try it').textContent()).not.toContain('2 alarms');
  await me.press('Create');
  const name = `${device.id}-Temp`;
  await me.see(`Limit of ${name}`, me.panel('Readings'));
  expect(await ruleNamed(name)).toMatchObject({ when: 'Temp > -15', devices: `deviceId IN ['${device.id}']` });
  expect(await hub.get(`/api/alarms?rule=${name}`)).toEqual([]);
});

test("the form takes each device's own limit, delays and channels, and a save undoes nobody's change", async () => {
  const [name, kind, channel] = [unique('rule'), unique('kind'), unique('channel')];
  const [tagged, bare] = [await hub.connectedDevice(), await hub.connectedDevice()];
  await hub.call('PATCH', `/twins/${tagged.id}`, { tags: { kind, 'max-temp': -18 } });
  await hub.call('PATCH', `/twins/${bare.id}`, { tags: { kind } });
  await hub.post('/api/channels', { name: channel, mqtt: { topic: `alarms/${channel}` }, hubAlarms: false });
  onTestFinished(() => hub.call('DELETE', `/api/channels/${channel}`));

  await me.go('Alarm rules');
  await me.follow('New alarm rule');
  await me.fill({ Name: name, Field: 'Temp °C', 'Kind of limit': 'A tag of each device' });
  await me.fill({ 'Tag with the limit': 'max-temp', 'For at least': '10', Deadband: '1,5' });
  await me.fill({ 'It covers': 'Devices with a tag', Tag: 'kind', 'Its value': kind, Severity: 'Critical' });
  await me.see('This matches 2 devices now.');
  await me.fill({ [channel]: true });
  await me.fill({
    'Escalate if nobody acknowledges it': true,
    'Escalate after': '2',
    'Unit of Escalate after': 'hours',
  });
  await me.press('Create');
  await me.see('Choose whom to tell when it escalates.');
  await me.front.getByRole('group', { name: 'Then tell' }).getByLabel(channel).press('Space');
  await me.front.getByText('Choose whom to tell').waitFor({ state: 'detached' });
  await me.inspect('new-alarm-rule');
  await me.press('Create');
  await me.see('Temp °C is above the tag "max-temp" for 10 minutes', me.row(name));
  const terms = {
    when: '[[Temp °C]] > $twin.tags.[[max-temp]]',
    forSeconds: 600,
    deadband: 1.5,
    devices: `tags.kind = '${kind}'`,
    severity: 'critical',
    notify: [channel],
    escalate: { afterSeconds: 7200, notify: [channel] },
  };
  expect(await ruleNamed(name)).toMatchObject(terms);
  await bare.send({ 'Temp °C': -20 });
  await me.see(`The device "${bare.id}" is not watched`, me.row(name));
  await me.inspect('alarm-rules');

  await me.follow(name);
  await me.fill({ 'For at least': '15' });
  await hub.call('PUT', `/api/alarm-rules/${name}`, { ...terms, severity: 'minor' });
  await me.press('Save');
  await me.see('Severity: It is now "minor", which will stay.');
  await me.inspect('alarm-rule');
  await me.press('Save');
  await me.see(`Saved ${name}.`);
  expect(await ruleNamed(name)).toMatchObject({ ...terms, forSeconds: 900, severity: 'minor' });
  await me.open('Delete');
  await me.confirm('Delete');
  await me.see('No alarm rules yet');
});

test('a condition is refused at its field, and a rule of silence finds a device that never spoke', async () => {
  const [name, device] = [unique('rule'), await hub.addDevice()];
  await me.page.goto('/console/new-alarm-rule');
  await me.fill({ Name: name, 'Raise an alarm when': 'A condition of my own holds', Condition: 'Temp >' });
  await me.press('Create');
  await me.see(/column 7/);
  me.expectRefusal(400);
  expect(await me.field('Condition').evaluate((field) => field.matches(':focus'))).toBe(true);

  await me.fill({ 'Raise an alarm when': 'A device falls silent', 'Silent for': '1', 'Unit of Silent for': 'seconds' });
  await me.fill({ 'It covers': 'Devices that I name', 'Device ids': device.id });
  await me.press('Create');
  await me.see('Silent for 1 second', me.row(name));
  await me.follow('1');
  await me.see('Nothing has come from it', me.row(device.id));
});

test('a rule is tried on the week that a data set holds', async () => {
  const set = await hub.define([typed('Unit String indexed'), typed('At DateTime indexed'), typed('Temp Decimal')], {
    timeProperty: 'At',
  });
  const STEP_MS = 10 * 60_000;
  const startMs = Date.now() - 1000 * STEP_MS;
  const isDefrosting = (step) => step % 300 >= 200 && step % 300 < 212;
  const rowsOf = (Unit, rise) =>
    range(1000).map((step) => ({
      Unit,
      At: new Date(startMs + step * STEP_MS).toISOString(),
      Temp: -21 + Math.round(10 * Math.sin(step / 9)) / 10 + (isDefrosting(step) ? rise : 0),
    }));
  await set.post([...rowsOf('cellar', 1), ...rowsOf('kitchen', 9)]);
  await set.caughtUp();

  await me.page.goto('/console/new-alarm-rule');
  await me.fill({ Field: 'Temp', Limit: '-18', 'For at least': '30', Stream: set.name });
  await me.fill({ 'Field that names the device': 'Unit', Read: `The data set ${set.name}` });
  await me.press('Try it on last week');
  await me.see('It would have raised 3 alarms.');
  expect(await me.cells('Alarms that it would have raised', 3)).toEqual(Array(3).fill('90 minutes'));
  await me.see('The shading marks its 3 alarms.');
  await me.inspect('backtest');
  await me.fill({ 'Readings of': 'cellar' });
  await me.see('It has no alarm.');
  await me.answer('accept', () => me.go('Alarms'));
});
