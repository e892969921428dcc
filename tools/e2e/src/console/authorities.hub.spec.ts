import { expect, onTestFinished, test } from 'vitest';
import { issue, unique } from '#testing';
import { useSharedHub } from '#testing/vitest';
import { launch, Visitor } from './browser.js';

const hub = useSharedHub();

test('the console registers, replaces and deletes CAs, and sets one for a new device and for one that exists', async () => {
  const [id, first, second] = ['meter', 'north', 'south'].map(unique);
  const browser = await launch();
  onTestFinished(() => browser.close());
  const me = await Visitor.arrive(browser, hub.status.apiUrl);
  await me.page.goto(/http\S+#code=\S+/.exec((await hub.cli('console')).stdout)[0]);

  await me.go('Authorities');
  for (const name of [first, second]) {
    await me.open('New authority');
    await me.fill({ Name: name, Certificate: (await issue(name, { isAuthority: true })).pem.cert });
    await me.confirm('Create');
  }
  await me.go('Devices');
  await me.open('New device');
  await me.fill({ 'Device id': id, 'Signs in with': `A certificate from ${first}` });
  await me.confirm('Create');
  await me.see(first, me.panel('Send a reading'));

  await me.tab('Access');
  await me.open('Change how it signs in');
  await me.fill({ Authority: second });
  await me.inspect('choose-ca');
  await me.confirm('Save');
  await me.see(second, me.panel('Credentials'));
  expect((await hub.get(`/devices/${id}`)).authority).toBe(second);

  await me.go('Authorities');
  await me.open('Replace', me.row(first));
  const renewed = unique('renewed');
  await me.fill({ Certificate: (await issue(renewed, { isAuthority: true })).pem.cert });
  await me.confirm('Replace');
  await me.see(renewed, me.row(first));
  await me.inspect('authorities');
  for (const name of [first, second]) {
    await me.open('Delete', me.row(name));
    await me.confirm('Delete');
    await me.row(name).waitFor({ state: 'detached' });
  }
  expect(me.complaints).toEqual([]);
});
