import { expect, onTestFinished, test } from 'vitest';
import { issue, unique } from '#testing';
import { useSharedHub } from '#testing/vitest';
import { launch, Visitor } from './browser.js';

const hub = useSharedHub();

test("the console shows a device's CA, and sets it for a new device and for one that exists", async () => {
  const [id, first, second] = ['meter', 'north', 'south'].map(unique);
  for (const name of [first, second]) {
    const { pem } = await issue(name, { isAuthority: true });
    await hub.post('/api/certificate-authorities', { name, certificate: pem.cert });
    onTestFinished(() => hub.call('DELETE', `/api/certificate-authorities/${name}`));
  }
  const browser = await launch();
  onTestFinished(() => browser.close());
  const me = await Visitor.arrive(browser, hub.status.apiUrl);
  await me.page.goto(/http\S+#code=\S+/.exec((await hub.cli('console')).stdout)[0]);

  await me.go('Devices');
  await me.open('New device');
  await me.fill({ 'Device id': id, 'Signs in with': `A certificate from ${first}` });
  await me.confirm('Create');
  await me.see(first, me.panel('Send a reading'));

  await me.open('Choose CA');
  await me.fill({ Authority: second });
  await me.inspect('choose-ca');
  await me.confirm('Save');
  await me.see(second, me.panel('Send a reading'));
  await me.inspect('ca-signed-device');
  expect([(await hub.get(`/devices/${id}`)).authority, me.complaints]).toEqual([second, []]);
});
