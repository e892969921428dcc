import { once } from 'node:events';
import http from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { typed, unique } from '#testing';
import { useSharedHub } from '#testing/vitest';
import { useVisitor } from './browser.js';

const hub = useSharedHub();
const me = useVisitor(hub);

test('trouble shows with its cause on the overview, in its list and on its page', async () => {
  const [rule, route, sensor] = ['rule', 'route', 'sensor'].map((stem) => unique(stem));
  await hub.post('/api/processors', { name: rule, module: 'average', settings: { devices: sensor, target: 'nofan' } });
  const [target, feed] = [await hub.addStream(), await hub.addStream()];
  await hub.post('/api/routes', { name: route, target, condition: 'false' });
  await hub.call('DELETE', `/api/streams/${target}`);
  const set = await hub.define([typed('celsius Decimal')], { feeds: [{ stream: feed }] });
  await hub.post(`/api/streams/${feed}/events`, { celsius: 'warm' });
  // The shared hub allows no other address of this machine.
  const server = http.createServer((_, response) => response.writeHead(503).end());
  await once(server.listen(0, '127.0.0.2'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const job = await hub.addJob('SELECT n INTO hook FROM feed', {
    outputs: { hook: { webhook: { url: `http://127.0.0.2:${server.address().port}` } } },
  });
  await job.send({ n: 1 });

  const causes = {
    [rule]: `Its sensor "${sensor}" is not a registered device.`,
    [route]: `Its target "${target}" does not exist.`,
    [set.name]: /It has 1 dead letter. The latest: .*celsius/,
    [job.name]: 'The webhook "hook" has not taken 1 row. It answered 503.',
  };
  // Other tests leave troubled consumers on this hub, which could crowd these out.
  await me.page.route('**/api/overview', async (route) => {
    const json = await (await route.fetch()).json();
    const consumers = json.consumers.filter(({ name }) => Object.hasOwn(causes, name.split('/')[0]));
    await route.fulfill({ json: { ...json, consumers } });
  });
  await me.page.reload();
  for (const [name, cause] of Object.entries(causes)) await me.see(cause, me.row(name));
  await me.inspect('troubled-overview');
  await me.page.unrouteAll({ behavior: 'wait' });
  for (const [list, name] of Object.entries({ Routes: route, Jobs: job.name, Processors: rule })) {
    await me.go(list);
    await me.see(causes[name], me.row(name));
    if (name === job.name) expect(await me.row(name).textContent()).not.toContain('Running');
    await me.inspect(`troubled-${list}`);
    await me.follow(name);
    await me.page.getByRole('heading', { name, level: 1 }).waitFor();
    await me.see(causes[name]);
  }
  await me.inspect('troubled-rule');
  await me.see('Its target "nofan" is not a registered device.');
  const reader = await me.colleague();
  const policy = await hub.post('/api/policies', { name: unique('reader'), permissions: ['DataRead'] });
  await reader.page.goto(`/console/data-sets/${set.name}`);
  await reader.signIn(policy.name, policy.primaryKey);
  await reader.see(causes[set.name]);
  await reader.inspect('troubled-data-set');

  const [status, doctor] = await Promise.all([hub.cli('status'), hub.cli('doctor')]);
  for (const { stdout } of [status, doctor]) for (const name of [rule, route]) expect(stdout).toContain(causes[name]);
});

test.each([
  ['refuses', (route) => route.abort()],
  ['hangs', () => {}],
])('while the hub %s, no service is called up', async (_, fail) => {
  await me.go('Overview');
  await me.see('Up', me.panel('Services'));
  await me.page.route(/api\/overview|health/, fail);
  await me.see('This is how things stood at');
  expect(new Set(await me.panel('Services').getByRole('definition').allTextContents())).toEqual(new Set(['Unknown']));
  await me.inspect('outage');
  await me.page.unrouteAll();
  await me.see('Up', me.panel('Services'));
  for (const complaint of me.complaints.splice(0)) expect(complaint).toContain('ERR_FAILED');
});

test('a device that is enabled again is not called disabled', async () => {
  const device = await hub.connectedDevice();
  await me.page.goto(`/console/devices/${device.id}/twin`);
  await me.open('Disable');
  await me.confirm('Disable');
  await me.see('The device is disabled');
  await me.press('Enable');
  await me.see('Disconnected');
  expect(await me.front.textContent()).not.toContain('is disabled');
});

test("a command's cause has what the rule computed and its whole window, also once the rule is gone", async () => {
  const [device, rule] = [await hub.connectedDevice(), unique('rule')];
  const settings = { devices: device.id, windowSeconds: 600, minReadings: 12 };
  await hub.post('/api/processors', { name: rule, module: 'average', settings });
  await device.sendAll([90, ...Array(11).fill(21)].map((Data) => ({ Data })));
  await hub.caughtUp(rule);
  await device.send({ Data: 0 });
  await hub.caughtUp(rule);
  await hub.call('DELETE', `/api/processors/${rule}`);
  await me.page.goto(`/console/devices/${device.id}/commands`);
  await me.row('A deleted processor or job').getByRole('button').press('Enter');
  await me.see('Data averaged 26.75 over 12 readings in 600 s, which is above 24.');
  await me.see('{"Data":90}', me.front);
  expect(await me.cells('Events', 2)).toHaveLength(12);
  await me.inspect('window-of-cause');
});
