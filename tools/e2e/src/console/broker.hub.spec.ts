import { expect, onTestFinished, test } from 'vitest';
import { eventually, unique } from '#testing';
import { useSharedHub } from '#testing/vitest';
import { connect } from '../broker/clients.js';
import { useVisitor } from './browser.js';
import { typeOver } from './keyboard.js';

const hub = useSharedHub();
const me = useVisitor(hub);

test('a policy made in the console lets a client in, whose message leads in one step to a decoder and its rows', async () => {
  const root = unique('cold');
  await me.go('Policies');
  await me.open('New policy');
  await me.fill({ Name: root, 'May publish to': `${root}/#\n`, 'Their password': 'frost' });
  await me.inspect('new-client-policy');
  await me.confirm('Create');
  const client = await connect(hub, { username: root, password: 'frost', clientId: `${root}-sensors`, clean: false });
  for (const [site, device, value] of [
    ['north', 'f1', '-18.4'],
    ['north', 'f2', '-19'],
    ['south', 'f3', '<b>OPEN</b>'],
  ])
    await client.publish(`${root}/${site}/${root}-${device}/temp`, value, { retain: true });
  await client.subscribe('elsewhere');

  await me.go('Clients');
  await me.see('"elsewhere" would hear nothing', me.panel('Troubles'));
  await me.inspect('clients');
  await me.open('Forget', me.row(`${root}-sensors`).first());
  await me.confirm('Delete');
  await client.closed;

  await me.go('Topics');
  await typeOver(me.page.getByRole('searchbox'), `${root}/#`);
  await me.see('<b>OPEN</b>');
  await me.inspect('topics');
  await me.open(`${root}-f1/temp`);
  await me.follow('Propose a decoder and a data set');
  await me.see('-18.4', me.panel('Result'));
  expect(await me.field('Topic').inputValue()).toBe(`${root}/{site}/{device}/{measure}`);
  await me.press('Add a field');
  await me.fill({ 'Name, row 1': 'kelvin', 'From, row 1': 'value', 'Plus, row 1': '273,15' });
  await me.see('254.75', me.panel('Result'));
  await me.inspect('new-decoder');
  expect(await hub.get('/api/decoders')).toEqual([]);
  await me.press('Create');
  await me.page.waitForURL(/data-sets/);
  const dataSet = me.page.url().split('/').at(-1);
  hub.defined.push(dataSet);
  onTestFinished(() => hub.call('DELETE', `/api/decoders/${root}`));
  const kelvins = async () => (await hub.get(`/odata/${dataSet}?$orderby=device`)).value.map(({ kelvin }) => kelvin);
  await eventually(async () => expect(await kelvins()).toEqual([254.75, 254.15, null]));

  await me.go('Decoders');
  await me.inspect('decoders');
  await me.follow(root);
  await me.fill({ 'Plus, row 1': '0' });
  await me.press('Save');
  await me.see(`Saved ${root}.`);
  await me.go('Decoders');
  await me.open('Replay', me.row(root));
  await me.confirm('Replay');
  await eventually(async () => expect(await kelvins()).toEqual([-18.4, -19, null]));
});

test('a profile and a password are given to a device, and a bridge that fails shows its cause on the overview', async () => {
  const [root, device] = [unique('probe'), await hub.addDevice()];
  await me.go('Profiles');
  await me.open('New profile');
  await me.fill({ Name: root, 'Publishes to': `${root}/{topic}` });
  await me.confirm('Create');
  await me.inspect('profiles');
  await me.page.goto(`/console/devices/${device.id}/access`);
  await me.open('Edit', me.panel('Firmware'));
  await me.fill({ 'Topic profile': root, 'User name': root, Password: 'frost' });
  await me.confirm('Save');
  await me.inspect('firmware');
  expect(await (await connect(hub, { username: root, password: 'frost' })).publish(`${root}/${device.id}`, '1')).toBe(
    0,
  );

  const { username: policy } = await hub.addClientPolicy();
  await me.go('Bridges');
  await me.open('New bridge');
  await me.fill({ Name: root, 'Other broker': 'mqtt://127.0.0.2:1', Policy: policy, Brings: 'plant/#' });
  await me.fill({ 'User name': 'hub', Password: 'frost' });
  await me.inspect('new-bridge');
  await me.confirm('Create');
  onTestFinished(() => hub.call('DELETE', `/api/bridges/${root}`));
  await me.see('ECONNREFUSED');
  await me.inspect('bridges');
  await me.open('Edit', me.row(root));
  await me.fill({ Brings: 'hall/#' });
  await me.confirm('Save');
  expect(await hub.get(`/api/bridges/${root}`)).toMatchObject({
    userName: 'hub',
    password: 'frost',
    subscribe: ['hall/#'],
  });
  await me.go('Overview');
  await me.see('ECONNREFUSED');
});
