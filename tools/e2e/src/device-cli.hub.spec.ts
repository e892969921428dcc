import { readFileSync, statSync } from 'node:fs';
import { connectAsync } from 'mqtt';
import { expect, onTestFinished, test } from 'vitest';
import { generateKey } from '#core/credentials';
import { range, unique } from '#testing';
import { useSharedHub } from '#testing/vitest';
import { scratchFolder } from './scratch.js';

const hub = useSharedHub();

async function json(...words) {
  const { code, stdout, stderr } = await hub.cli(...words, '--json');
  expect(code, stderr).toBe(0);
  return JSON.parse(stdout);
}

const fails = async (pattern, ...words) =>
  expect(await hub.cli(...words)).toMatchObject({ code: 1, stderr: expect.stringMatching(pattern) });

async function connect(clientId, options) {
  const username = `${hub.status.host}/${clientId}/?api-version=2021-04-12`;
  const url = `mqtts://localhost:${hub.status.ports.mqtts}`;
  const client = await connectAsync(url, { ca: hub.ca, reconnectPeriod: 0, clientId, username, ...options }, false);
  onTestFinished(() => client.endAsync(true));
  return client.on('error', () => {});
}

test('firmware connects with the printed settings, and hears a command on its topic', async () => {
  const [id, key] = [unique('plug'), generateKey()];
  const { firmware } = await json('device', 'create', id, '--profile', 'tasmota', '--topic', 'kitchen', '--key', key);
  expect(firmware).toMatchObject({ port: hub.status.ports.mqtts, userName: id, password: key, topic: 'kitchen' });
  const client = await connect('DVES_1A2B3C', { username: firmware.userName, password: firmware.password });
  await client.subscribeAsync('cmnd/kitchen/#');
  const heard = new Promise((resolve) => client.once('message', (topic, body) => resolve(`${topic} ${body}`)));
  await json('command', 'send', id, 'ON', '--topic', 'cmnd/kitchen/POWER');
  expect(await heard).toBe('cmnd/kitchen/POWER ON');
});

test('an update changes only what is given', async () => {
  const [id, profile] = [unique('plug'), scratchFolder()('own.json', '{"publish":["own/{topic}"]}')];
  const { authentication } = await json('device', 'create', id, '--profile', 'shelly');
  const updated = async (...words) => (await json('device', 'update', id, ...words)).topicProfile;
  expect(await updated('--topic', 'hall')).toEqual({ name: 'shelly', topic: 'hall' });
  expect(await updated('--profile', profile)).toEqual({ publish: ['own/{topic}'], topic: 'hall' });
  expect(await updated('--no-profile')).toBeUndefined();
  expect((await hub.cli('device', 'show', id)).stdout).toContain(authentication.symmetricKey.primaryKey);
  await fails(/Give --profile/, 'device', 'update', id, '--topic', 'hall');
  await fails(/--key is empty/, 'device', 'update', id, '--key', '');
});

test('a module has a token and a twin, and answers a method', async () => {
  const { id } = await hub.addDevice();
  const module = `${id}/m`;
  expect((await json('device', 'create', module)).connectionString).toContain(`DeviceId=${id};ModuleId=m;Shared`);
  expect((await json('device', 'show', id)).modules).toEqual(['m']);
  await fails(/is not an id/, 'device', 'delete', `${id}/..`);
  await fails(/^The module .*(offline|not connected)/, 'device', 'invoke', module, 'echo');

  const client = await connect(module, { password: (await hub.cli('device', 'token', module)).stdout.trim() });
  client.on('message', (topic, body) =>
    client.publish(`$iothub/methods/res/${topic.includes('/echo/') ? 200 : 501}/?${topic.split('?')[1]}`, body),
  );
  await client.subscribeAsync('$iothub/methods/POST/#');
  expect(await json('device', 'invoke', module, 'echo', '{"a":1}')).toEqual({ status: 200, payload: { a: 1 } });
  expect(await hub.cli('device', 'invoke', module, 'other')).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/Status: +501/),
  });

  await json('twin', 'update', module, '--tags', '{"a":1}', '--desired', '{"b":2}');
  await json('twin', 'update', module, '--tags', '{"c":3}', '--replace');
  const { tags, properties } = await json('twin', 'show', module);
  expect([tags, properties.desired.b]).toEqual([{ c: 3 }, 2]);
});

test('a twin query prints every page, as lines of JSON that hold no control character', async () => {
  const stem = unique('found');
  const rows = range(120).map((n) => ({ deviceId: `${stem}-${1000 + n}`, note: `${n}\n\x7f\x9b` }));
  await hub.post(
    '/devices',
    rows.map(({ deviceId, note }) => ({ id: deviceId, importMode: 'create', tags: { note } })),
  );
  const sql = `SELECT deviceId, tags.note FROM devices WHERE STARTSWITH(deviceId, '${stem}-');`;
  const lines = (await hub.cli('twin', 'query', sql)).stdout.trim().split('\n');
  expect(lines.join()).not.toMatch(/\p{Cc}/u);
  expect(lines.map((line) => JSON.parse(line))).toEqual(rows);
  expect(await json('twin', 'query', sql)).toEqual(rows);
  await fails(/column 8: A twin has no member "note"/, 'twin', 'query', 'SELECT note FROM devices');
});

test('a trial certificate connects, and is never overwritten', async () => {
  const [id, out] = [unique('x509'), scratchFolder()('certs')];
  const { certificateFile, keyFile, connectionString } = await json('device', 'certificate', id, '--out', out);
  expect(connectionString).toContain(';x509=true');
  expect(statSync(keyFile).mode & 0o777).toBe(0o600);
  await fails(/exists already/, 'device', 'certificate', id, '--out', out);
  await fails(/X.509 certificate, so it has no key/, 'device', 'token', id);
  await fails(/X.509/, 'device', 'rotate', id);
  await connect(id, { cert: readFileSync(certificateFile), key: readFileSync(keyFile) });
  await fails(/is not a CA/, 'authority', 'create', unique('ca'), certificateFile);
});

test('a CA can be registered, listed and deleted', async () => {
  const name = unique('ca');
  await json('authority', 'create', name, hub.status.caFile);
  expect((await hub.cli('authority', 'list')).stdout).toMatch(new RegExp(`${name} +CN=Tidegate CA`));
  expect((await hub.cli('authority', 'delete', name)).code).toBe(0);
});

test("Azure's export goes in but for its bad lines, and can be repeated", async () => {
  const [id, key] = [unique('edge'), generateKey()];
  const none = { symmetricKey: { primaryKey: null, secondaryKey: null }, x509Thumbprint: null, type: 'none' };
  const desired = { rate: 5, $metadata: { $lastUpdated: '2030-01-31T08:00:00.1234567Z' }, $version: 9 };
  const lines = [
    { id, moduleId: '$edgeAgent', eTag: 'MA==', status: 'enabled', authentication: none },
    { id, eTag: 'MA==', authentication: { symmetricKey: { primaryKey: key }, type: 'sas' }, properties: { desired } },
    { id: `${id}-key`, authentication: { symmetricKey: { primaryKey: 'short' } } },
    { id: `${id}-twin`, tags: { 'a.b': 1 } },
    { id: `${id}-absent`, moduleId: 'm' },
    { id },
    { id: `${id}-new`, importMode: 'create' },
  ];
  const file = scratchFolder()('devices.txt', `${lines.map((line) => JSON.stringify(line)).join('\n')}\n{"id":`);
  for (const counts of [
    /^Imported 2 devices and 1 module. Refused 5/,
    /^Imported 1 device and 1 module. Left 1 .* Refused 5/,
  ]) {
    const { code, stdout, stderr } = await hub.cli('device', 'import', file);
    expect([code, stdout]).toEqual([1, expect.stringMatching(counts)]);
    expect(stderr).toMatch(
      /Line 3: .*primaryKey.*\nLine 4: tags.a.b.*\nLine 5: There is no device.*\nLine 6: .*at line 2.*\nLine 8: /,
    );
  }
  expect((await hub.get(`/devices/${id}`)).authentication.symmetricKey.primaryKey).toBe(key);
  expect((await hub.get(`/twins/${id}`)).properties.desired.rate).toBe(5);
});

test('an export of several pages imports to the same devices', async () => {
  const [stem, file] = [unique('fleet'), scratchFolder()];
  const rows = range(600).flatMap((n) => [`${stem}${n};tasmota;t${n};${n};disabled`, `${stem}${n}/m`]);
  const list = file('list.csv', ['Device ID;Profile;Topic;tags.n;Status', ...rows].join('\r\n'));
  expect(await json('device', 'import', list)).toMatchObject({ devices: 600, modules: 600 });
  await hub.post('/devices', [
    {
      id: `${stem}0`,
      importMode: 'update',
      authentication: { x509Thumbprint: { primaryThumbprint: 'AB'.repeat(20) } },
    },
    { id: `${stem}1`, importMode: 'updateTwin', properties: { desired: { a: [1] }, reported: { b: { c: true } } } },
  ]);
  async function exported(name) {
    expect((await hub.cli('device', 'export', file(name))).code).toBe(0);
    expect(statSync(file(name)).mode & 0o777).toBe(0o600);
    return readFileSync(file(name), 'utf8')
      .split('\n')
      .filter((line) => line.includes(stem));
  }
  const lasting = (line) =>
    JSON.parse(line, (name, value) => (/^(eTag|twinETag|\$.*)$/.test(name) ? undefined : value));
  const removeAll = () =>
    hub.post(
      '/devices',
      range(600).map((n) => ({ id: `${stem}${n}`, importMode: 'delete' })),
    );

  const first = await exported('first.txt');
  expect(first).toHaveLength(1200);
  await removeAll();
  await json('device', 'import', file('own.txt', first.join('\n')));
  expect((await exported('second.txt')).map(lasting)).toEqual(first.map(lasting));
  await removeAll();
});
