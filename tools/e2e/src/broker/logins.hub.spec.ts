import fs from 'node:fs';
import { connectAsync } from 'mqtt';
import { beforeEach, expect, test } from 'vitest';
import { hashOfPassword } from '#core/credentials';
import { eventually, range, unique } from '#testing';
import { useSharedHub } from '#testing/vitest';
import { connect, troubled } from './clients.js';

const hub = useSharedHub();
const ANY_ETAG = { 'if-match': '*' };
let root;
beforeEach(() => void (root = unique('t')));

const codeFor = async (options) => (await connect(hub, options)).connack.returnCode;
const eventsOf = (id) => hub.get(`/api/streams/telemetry/events?deviceId=${id}`);

test('a CSV list gives sensors their old passwords and a profile of ours, and no answer shows a password', async () => {
  await hub.cli('profile', 'create', root, '--publish', `${root}/{topic}/#`);
  const file = hub.folder.path(`${root}.csv`);
  const lines = [
    'Device ID;User name;Password;Profile',
    `${root}-1;${root}@cold;frost 1;${root.toUpperCase()}`,
    `${root}-2;;${await hashOfPassword('frost 2')};${root}`,
    `${root}-3;;;none`,
  ];
  fs.writeFileSync(file, lines.join('\r\n'));
  expect((await hub.cli('device', 'import', file)).stderr).toMatch(/There is no profile "none"/);

  for (const [n, username] of [
    [1, `${root}@cold`],
    [2, `${root}-2`],
  ]) {
    const sensor = await connect(hub, { clientId: 'ESP 12/ab', username, password: `frost ${n}` });
    await sensor.publish(`${root}/${root}-${n}/t`, '1');
    expect((await eventsOf(`${root}-${n}`))[0].systemProperties['iothub-connection-auth-method']).toContain('password');
  }
  const answers = [`/devices/${root}-1`, '/api/registry', '/api/export?secrets=true'].map((route) =>
    hub.request('GET', route),
  );
  for (const { text } of await Promise.all(answers)) expect(text).not.toContain('frost');
  expect(await hub.get(`/api/profiles/${root}`)).toMatchObject({
    usedBy: [{ name: `${root}-1` }, { name: `${root}-2` }],
  });
  expect((await hub.request('DELETE', `/api/profiles/${root}`)).status).toBe(409);

  const sensor = await connect(hub, { username: `${root}-2`, password: 'frost 2' });
  await hub.call('PUT', `/api/profiles/${root}`, { publish: [`${root}/new/{topic}`] });
  await sensor.closed;
  await (await connect(hub, { username: `${root}-2`, password: 'frost 2' })).publish(`${root}/new/${root}-2`, '2');
});

test('of the devices that share an account, the client id chooses', async () => {
  for (const n of [1, 2]) await hub.call('PUT', `/devices/${root}-${n}`, { userName: root, password: 'frost' });
  const sensor = await connect(hub, { clientId: `${root}-2`, username: root, password: 'frost' });
  await sensor.publish(`devices/${root}-2/messages/events/`, '1');
  expect(await codeFor({ clientId: 'any', username: root, password: 'frost' })).toBe(5);
});

test("a client that shares its policy's account with one device is not taken for that device", async () => {
  const login = { userName: root, password: 'frost' };
  await hub.post('/api/policies', { name: root, ...login, topics: { publish: [root] } });
  await hub.call('PUT', `/devices/${root}-1`, login);
  const connectAs = (clientId) => connect(hub, { clientId, username: root, password: 'frost' });
  const sensor = await connectAs(`${root}-1`);
  await (await connectAs('home-assistant')).publish(root, '1');
  await sensor.publish(`devices/${root}-1/messages/events/`, '1');
  expect(await eventsOf(`${root}-1`)).toHaveLength(1);
});

test('a wrong password is noted, the same one again keeps the connection, and a new one ends it', async () => {
  await hub.call('PUT', `/devices/${root}`, { userName: `${root}-user`, password: 'frost' });
  const login = { username: `${root}-user`, password: 'frost' };
  expect(await codeFor({ ...login, password: 'thaw' })).toBe(5);
  expect((await hub.get(`/api/devices/${root}/connection`)).disconnects).toMatchObject([
    { reason: 'The password is wrong.' },
  ]);
  const sensor = await connect(hub, login);
  await hub.call('PUT', `/devices/${root}`, { password: 'frost' }, ANY_ETAG);
  await sensor.publish(`devices/${root}/messages/events/`, '1');
  await hub.call('PUT', `/devices/${root}`, { password: 'thaw' }, ANY_ETAG);
  await sensor.closed;
  await eventually(async () => expect((await hub.get(`/api/devices/${root}/connection`)).disconnects).toHaveLength(2));
  expect([await codeFor(login), await codeFor({ ...login, password: 'thaw' })]).toEqual([5, 0]);
});

test("wrong passwords over a WebSocket count against its client's address, and no other's", async () => {
  await hub.post('/api/policies', { name: root, password: 'frost', topics: { publish: [root] } });
  const signIn = (localAddress, password) =>
    connectAsync(
      `ws://127.0.0.1:${hub.status.ports.http}/mqtt`,
      { username: root, password, reconnectPeriod: 0, wsOptions: { localAddress } },
      false,
    );
  const guesses = Promise.allSettled(range(30).map((n) => signIn('127.0.0.3', `guess ${n}`)));
  await troubled(hub, { username: root }, /too many wrong passwords/);
  const client = await signIn('127.0.0.4', 'frost');
  expect(client.connected).toBe(true);
  await Promise.all([client.endAsync(), guesses]);
});

test("a policy's password opens MQTT and not the API, and a hub file with it changes nothing twice", async () => {
  const file = hub.folder.path(`${root}.yaml`);
  const policy = {
    name: root,
    permissions: ['DataRead'],
    userName: `${root} user`,
    password: 'frost',
    topics: { publish: [root] },
  };
  fs.writeFileSync(
    file,
    JSON.stringify({
      policies: [policy],
      devices: [{ id: `${root}-1`, password: 'frost', gateway: `policy/${root}` }],
    }),
  );
  const apply = async () =>
    JSON.parse((await hub.cli('apply', file, '--json')).stdout).changes.filter(({ action }) => action !== 'none');
  expect([(await apply()).length, await apply()]).toEqual([2, []]);
  expect([
    await codeFor({ username: policy.userName, password: 'frost' }),
    await codeFor({ username: policy.userName, password: 'x' }),
  ]).toEqual([0, 5]);
  await troubled(hub, { username: root }, /password is wrong/);
  expect(
    (await hub.request('GET', '/odata', undefined, { authorization: `Basic ${btoa(`${root}:frost`)}` })).status,
  ).toBe(401);
});
