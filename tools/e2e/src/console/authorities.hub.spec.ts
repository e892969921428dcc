import { expect, test } from 'vitest';
import { issue, unique } from '#testing';
import { useSharedHub } from '#testing/vitest';
import { useVisitor } from './browser.js';

const hub = useSharedHub();
const me = useVisitor(hub);

test('the console registers, replaces and deletes CAs, and sets one for a new device and for one that exists', async () => {
  const [id, first, second] = ['meter', 'north', 'south'].map(unique);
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
  await hub.call('PUT', `/devices/${id}`, { status: 'disabled' }, { 'if-match': '*' });
  await me.inspect('choose-ca');
  await me.confirm('Save');
  await me.see(second, me.panel('Credentials'));
  expect(await hub.get(`/devices/${id}`)).toMatchObject({ authority: second, status: 'disabled' });

  await me.go('Authorities');
  await me.open('Replace', me.row(first));
  const renewed = unique('renewed');
  await me.fill({ Certificate: (await issue(renewed, { isAuthority: true })).pem.cert });
  const certificate = (await issue(unique('other'), { isAuthority: true })).pem.cert;
  await hub.call('PUT', `/api/certificate-authorities/${first}`, { certificate });
  await me.press('Replace');
  await me.see('Certificate: It has changed, which your draft would replace.');
  await me.inspect('stale-ca');
  await me.confirm('Replace');
  await me.see(renewed, me.row(first));
  await me.inspect('authorities');
  for (const name of [first, second]) {
    await me.open('Delete', me.row(name));
    await me.confirm('Delete');
    await me.row(name).waitFor({ state: 'detached' });
  }
});
