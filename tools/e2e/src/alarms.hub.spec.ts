import { once } from 'node:events';
import http from 'node:http';
import { json } from 'node:stream/consumers';
import { connectAsync } from 'mqtt';
import { expect, onTestFinished, test } from 'vitest';
import { eventually, range, typed, unique } from '#testing';
import { useSharedHub } from '#testing/vitest';

const hub = useSharedHub();

/** The shared hub allows 127.0.0.2, and no other address of this machine. */
async function addChannel({ hubAlarms = false } = {}) {
  const notices = [];
  const server = http.createServer(async (request, response) => {
    notices.push(...[await json(request)].flat());
    response.end();
  });
  await once(server.listen(0, '127.0.0.2'), 'listening');
  const name = unique('channel');
  await hub.post('/api/channels', {
    name,
    hubAlarms,
    webhook: { url: `http://127.0.0.2:${server.address().port}/` },
  });
  onTestFinished(async () => {
    await hub.call('DELETE', `/api/channels/${name}`);
    server.close().closeAllConnections();
  });
  const hears = (...expected) => eventually(() => expect(notices.map(({ notice }) => notice)).toEqual(expected));
  return { name, notices, hears };
}

/** Its devices have a tag of their own, since the tests share the hub. */
async function addPlant(...limits) {
  const site = unique('site');
  const addFreezer = async (limit) => {
    const device = await hub.connectedDevice();
    await hub.call('PATCH', `/twins/${device.id}`, { tags: { site, limit } });
    return device;
  };
  return { devices: `tags.site = '${site}'`, freezers: await Promise.all(limits.map(addFreezer)), addFreezer };
}

async function addRule(terms) {
  const { name, consumerGroup } = await hub.post('/api/alarm-rules', { name: unique('rule'), ...terms });
  const alarms = async () => (await hub.get(`/api/alarms?rule=${name}`)).reverse();
  const has = (expected) => eventually(async () => alarms().then((all) => (expect(all).toMatchObject(expected), all)));
  return { name, route: `/api/alarm-rules/${name}`, alarms, has, caughtUp: () => hub.caughtUp(consumerGroup) };
}

const WARM = 'Temp > $twin.tags.limit';
const msBetween = (from, to) => Date.parse(to) - Date.parse(from);

test("a freezer above its own limit is one alarm, with no further event, and the rule's trial agrees", async () => {
  const { devices, freezers } = await addPlant(-18, 4, undefined);
  const [deep, fridge, unlimited] = freezers;
  const channel = await addChannel();
  const terms = { when: WARM, forSeconds: 1, devices, notify: [channel.name] };
  const from = new Date().toISOString();
  const rule = await addRule(terms);
  for (const device of [fridge, unlimited, await hub.connectedDevice()]) await device.send({ Temp: -10 });
  await deep.send([{ Temp: -15 }, { Temp: -9 }, { Temp: -12 }, { Door: 'open' }]);

  const [alarm] = await rule.has([{ deviceId: deep.id, state: 'active', peak: -9, limit: -18, cause: { Temp: -15 } }]);
  expect(msBetween(alarm.beganAt, alarm.raisedAt)).toBe(1000);
  await channel.hears('raised');
  expect(channel.notices[0]).toMatchObject({ id: alarm.id, rule: rule.name, state: 'active', clearedAt: null });
  await deep.send({ Temp: -2 });
  await rule.has([{ peak: -2 }]);
  await deep.send({ Temp: -20 });
  await channel.hears('raised', 'cleared');
  await eventually(async () =>
    expect((await hub.get(rule.route)).warnings).toEqual([expect.stringContaining(unlimited.id)]),
  );

  const trial = await hub.post('/api/alarm-rules/backtest', { rule: terms, from });
  expect(await rule.alarms()).toMatchObject(trial.alarms);
  expect(trial.series[0]).toMatchObject({ deviceId: deep.id, field: 'Temp', limits: [-18] });
  expect(Math.max(...trial.series[0].points.map(([, , highest]) => highest))).toBe(-2);
  expect(channel.notices).toHaveLength(2);
});

test("a changed delay or limit keeps timers and alarms, and a twin's new limit holds for the next event", async () => {
  const {
    devices,
    freezers: [device],
  } = await addPlant(0);
  const rule = await addRule({ when: WARM, forSeconds: 3600, devices });
  await device.send({ Temp: 5 });
  await rule.caughtUp();
  expect(await hub.cli('alarm-rule', 'update', rule.name, '--for', '0.1s')).toMatchObject({ code: 0 });
  const [{ id }] = await rule.has([{ state: 'active' }]);
  await hub.call('PUT', rule.route, { when: `${WARM} + 1`, severity: 'critical', devices });
  await device.send({ Temp: 6 });
  await rule.has([{ id, state: 'active', severity: 'critical', peak: 6 }]);
  await hub.call('PATCH', `/twins/${device.id}`, { tags: { limit: 10 } });
  await device.send({ Temp: 6 });
  await rule.has([{ id, state: 'cleared' }]);
});

test('silence covers a device that never spoke and one that is added later, and ends with the device', async () => {
  const {
    devices,
    freezers: [mute],
    addFreezer,
  } = await addPlant(0);
  const rule = await addRule({ silentSeconds: 2, devices });
  await rule.has([{ deviceId: mute.id, state: 'active', message: 'Nothing has come from it for 2 seconds.' }]);
  const later = await addFreezer(0);
  await rule.has([{ state: 'active' }, { deviceId: later.id, state: 'active' }]);
  await hub.call('DELETE', `/devices/${later.id}`);
  await mute.send('anything');
  const [, ended] = await rule.has([
    { state: 'cleared' },
    { state: 'cleared' },
    { deviceId: mute.id, state: 'active' },
  ]);
  expect((await hub.get(`/api/alarms/${ended.id}`)).history.at(-1).note).toContain('deleted');
});

test('an alarm escalates unless it is acknowledged, and an auditor gets its history', async () => {
  const { devices, freezers } = await addPlant(0, 0);
  const [shift, boss] = [await addChannel(), await addChannel()];
  const terms = { when: WARM, devices, notify: [shift.name] };
  const rule = await addRule(terms);
  await freezers[0].send({ Temp: 1 });
  const [{ id }] = await rule.has([{ acknowledgedAt: null }]);
  expect((await hub.cli('alarm', 'acknowledge', String(id), '--note', '=Door was open')).stdout).toContain('1 alarm');
  await hub.call('PUT', rule.route, { ...terms, escalate: { afterSeconds: 1, notify: [boss.name] } });
  await freezers[1].send({ Temp: 1 });
  await boss.hears('escalated');
  expect(boss.notices[0].deviceId).toBe(freezers[1].id);
  await freezers[1].send({ Temp: 0 });
  await boss.hears('escalated', 'cleared');

  expect((await hub.cli('alarm', 'show', String(id))).stdout).toMatch(
    /raised[^]*acknowledged +iothubowner +=Door was open/,
  );
  const odata = (set, more = '') => `/odata/${set}?$filter=Rule eq '${rule.name}'${more}`;
  expect((await hub.get(odata('_Alarms'))).value).toMatchObject([
    { _Id: id, Peak: 1, AcknowledgedBy: 'iothubowner' },
    { State: 'cleared' },
  ]);
  const csv = await (
    await fetch(hub.status.apiUrl + odata('_AlarmHistory', '&$format=csv'), { headers: hub.ownerHeaders })
  ).text();
  expect(csv).toMatch(/"raised"[^]*"acknowledged","iothubowner",,"'=Door was open"[^]*"escalated"[^]*"cleared"/);
  expect(await hub.post('/api/alarms/acknowledge', { filter: { rule: rule.name } })).toEqual({ count: 1 });
  expect((await hub.request('DELETE', `/api/channels/${boss.name}`)).status).toBe(409);
});

test('shelving silences the next alarms of that device too, until it ends', async () => {
  const {
    devices,
    freezers: [device],
  } = await addPlant(0);
  const channel = await addChannel();
  const rule = await addRule({ when: WARM, devices, notify: [channel.name] });
  await device.send({ Temp: 1 });
  await channel.hears('raised');
  const { id } = channel.notices[0];
  await hub.post(`/api/alarms/${id}/shelve`, { seconds: 3600 });
  for (const Temp of [0, 1, 0, 1]) await device.send({ Temp });
  const all = await rule.has([
    { state: 'cleared' },
    { state: 'cleared' },
    { state: 'active', shelvedUntil: expect.any(String) },
  ]);
  await hub.post(`/api/alarms/${id}/shelve`, { seconds: 0.5 });
  await channel.hears('raised', 'cleared', 'raised');
  expect(channel.notices[2]).toMatchObject({ id: all[2].id, shelvedUntil: null });
});

test('a dead gateway is one notice, also a second time, and a sensor that stays silent after it gets its own', async () => {
  const site = unique('site');
  const login = await hub.addClientPolicy({ publish: [`${site}/#`] });
  const ids = range(5).map((n) => `${site}-${n}`);
  for (const id of ids) await hub.call('PUT', `/devices/${id}`, { deviceId: id, gateway: `policy/${login.username}` });
  const decoder = await hub.post('/api/decoders', { name: site, topic: `${site}/{device}/{measure}` });
  onTestFinished(() => hub.call('DELETE', `/api/decoders/${decoder.name}`));
  const channel = await addChannel();
  const rule = await addRule({ silentSeconds: 3, devices: `STARTSWITH(deviceId, '${site}')`, notify: [channel.name] });
  await rule.has(ids.map(() => ({ state: 'active', gateway: `policy/${login.username}` })));
  await channel.hears('raised');
  expect(channel.notices[0].message).toContain('any device behind the gateway');

  const broken = [channel.notices[0].deviceId, ids.find((id) => id !== channel.notices[0].deviceId)];
  const gateway = await connectAsync(`mqtt://localhost:${hub.status.ports.mqtt}`, login);
  const reports = setInterval(
    () => ids.forEach((id) => !broken.includes(id) && gateway.publish(`${site}/${id}/t`, '1')),
    200,
  );
  onTestFinished(() => (clearInterval(reports), gateway.endAsync(true)));
  const later = () => channel.notices.slice(1).map(({ deviceId, gateway }) => `${deviceId} ${gateway}`);
  await eventually(() => expect(later().sort()).toEqual(broken.map((id) => `${id} null`).sort()));
  clearInterval(reports);
  await eventually(async () => expect(await hub.get(`/api/alarms?rule=${rule.name}&state=active`)).toHaveLength(5));
  await eventually(() =>
    expect(channel.notices.slice(3)).toMatchObject([{ notice: 'raised', gateway: expect.any(String) }]),
  );
});

test("a rule reads a definition's posted events by a field, and is tried on its data set in the rows' own time", async () => {
  const definition = await hub.define([typed('Sensor String'), typed('At DateTime'), typed('Temp Decimal')], {
    timeProperty: 'At',
  });
  const terms = { when: 'Temp > 5', stream: definition.name, deviceField: 'Sensor' };
  const rule = await addRule(terms);
  const At = (minute) => `2020-01-01T00:${minute}:00.000Z`;
  await hub.post(
    `/api/events/${definition.name}`,
    [
      [10, 6],
      [15, 9],
      [30, 1],
    ].map(([minute, Temp]) => ({ Sensor: 's1', At: At(minute), Temp })),
  );
  await eventually(async () => expect((await rule.alarms())[0]).toMatchObject({ deviceId: 's1' }));
  await definition.caughtUp();
  const { stdout } = await hub.cli(
    'alarm-rule',
    'try',
    rule.name,
    '--for',
    '10m',
    '--data-set',
    definition.name,
    '--from',
    'earliest',
  );
  expect(stdout).toMatch(new RegExp(`s1 +${At(20)} +${At(30)} +9 [^]*1 alarm on 3 events`));
});

test('a trial on a data set reads values of every type, also in groups, and shows its progress', async () => {
  const place = typed('Place IoTSchema', { properties: [typed('Hall String'), typed('Open Boolean')] });
  const definition = await hub.define([place, typed('Amps Decimal[]'), typed('Temp Decimal')]);
  const Hall = `Tür "${'ö'.repeat(100)}"\\`;
  await definition.post([{ Temp: 1.5 }, { Place: { Hall, Open: true }, Amps: [1, 7], Temp: -0.25 }, {}]);
  await definition.caughtUp();
  const rule = { when: `STARTSWITH(place.hall, 'Tür') AND Place.Open = true AND Amps[1] > 5 AND Temp < 0` };
  const request = { rule, dataSet: definition.name, from: 'earliest' };
  const { text } = await hub.request('POST', '/api/alarm-rules/backtest', request, { accept: 'text/event-stream' });
  const [first, last] = text.match(/(?<=^data: ).*/gm).map((data) => JSON.parse(data));
  expect(first).toMatchObject({ progress: { events: 3 } });
  expect(last.result.alarms).toMatchObject([
    { cause: { 'place.hall': Hall, 'Place.Open': true, 'Amps[1]': 7, Temp: -0.25 } },
  ]);
});

test('an alarm of a name that is no device is ended by hand, and a cause that lasts raises a new one', async () => {
  const stream = await hub.addStream({ partitions: 1 });
  const warm = await addRule({ when: 'Temp > 5', stream, deviceField: 'Sensor' });
  const silent = await addRule({ silentSeconds: 1, stream, deviceField: 'Sensor' });
  const send = (Sensor, Temp) => hub.post(`/api/streams/${stream}/events`, { Sensor, Temp });
  await send('old', 6);
  const [[first], [mute]] = [await warm.has([{ state: 'active' }]), await silent.has([{ state: 'active' }])];
  expect(await hub.cli('alarm', 'end', String(mute.id), '--note', 'Removed')).toMatchObject({ code: 0 });
  expect((await hub.post(`/api/alarms/${mute.id}/end`, {})).history).toMatchObject([
    { what: 'raised' },
    { what: 'cleared', by: 'iothubowner', note: 'Removed' },
  ]);
  await send('new', 0);
  await silent.has([
    { deviceId: 'old', state: 'cleared' },
    { deviceId: 'new', state: 'active' },
  ]);

  await hub.post(`/api/alarms/${first.id}/end`, {});
  let Temp = 7;
  await eventually(async () => {
    await send('old', Temp++);
    expect(await warm.alarms()).toMatchObject([{ state: 'cleared', peak: 6 }, { state: 'active' }]);
  });
  expect((await warm.alarms())[1].raisedAt).not.toBe(first.raisedAt);
  for (const { route } of [warm, silent]) await hub.call('DELETE', route);
});

test('a job raises and clears alarms, which end with it', async () => {
  const channel = await addChannel();
  const name = unique('open').replace('-', '_');
  const outputs = { [name]: { alarms: { notify: [channel.name] } } };
  const job = await hub.addJob(
    `SELECT door AS deviceId, open AS active, 'Open' AS message, n AS peak INTO ${name} FROM feed`,
    {
      outputs,
    },
  );
  for (const [open, n] of [
    [true, 9],
    [true, 5],
    [null, 20],
    [false, 30],
    [1, 1],
  ])
    await job.send({ door: 'd1', open, n });
  await channel.hears('raised', 'cleared', 'raised');
  expect(channel.notices[1].peak).toBe(9);
  expect(channel.notices[2]).toMatchObject({ rule: name, deviceId: 'd1', message: 'Open', cause: { active: 1 } });
  await hub.call('DELETE', job.route);
  await eventually(async () => expect(await hub.get(`/api/alarms?rule=${name}&state=active`)).toEqual([]));
});

test("a stuck output, a halted job, growing dead letters and a failing channel are alarms of the hub's own", async () => {
  const outputs = { hook: { webhook: { url: 'http://127.0.0.2:9/' } } };
  const stuck = await hub.addJob('SELECT n INTO hook FROM feed', { outputs });
  const halted = await hub.addJob(
    'SELECT Collect(text) AS texts FROM feed GROUP BY SlidingWindow(day, 1) HAVING COUNT(*) < 0',
  );
  const choking = await hub.addJob('SELECT CAST(n AS bigint) AS n FROM feed');
  const other = await addChannel({ hubAlarms: true });
  const failing = await hub.post('/api/channels', { name: unique('channel'), hubAlarms: false, ...outputs.hook });
  const rule = await addRule({ when: 'n = 1', stream: stuck.feed, notify: [failing.name] });
  const post = ({ feed }, count, event) => hub.post(`/api/streams/${feed}/events`, Array(count).fill(event));
  await post(stuck, 1, { n: 1 });
  await post(halted, 500, { text: 'x'.repeat(10_000) });
  await post(choking, 10, { n: 'none' });
  const has = ({ name }, expected) =>
    eventually(async () => {
      const all = await hub.get('/api/alarms?rule=$hub');
      expect(all.filter(({ message }) => message.includes(name))).toMatchObject([expected]);
    }, 90);
  await has(stuck, { state: 'active', deviceId: null });
  await has(halted, { state: 'active', severity: 'major', message: expect.stringContaining('limit of 4000000 bytes') });
  await has(choking, { state: 'active', severity: 'minor', message: expect.stringContaining('at least 10 events') });
  const [{ id }] = await hub.get('/api/alarms?rule=$hub&state=active&severity=minor');
  expect((await hub.request('POST', `/api/alarms/${id}/end`, {})).status).toBe(409);
  const told = expect.objectContaining({ rule: '$hub', message: expect.stringContaining(`"${failing.name}" fails`) });
  await eventually(() => expect(other.notices).toContainEqual(told));
  for (const { route } of [rule, { route: `/api/channels/${failing.name}` }, stuck, halted, choking])
    await hub.call('DELETE', route);
  for (const job of [stuck, halted, choking]) await has(job, { state: 'cleared' });
});

test.each([
  [{ when: 'Temp >' }, 'Expected a value'],
  [{ when: 'Temp > 1', notify: ['nobody'] }, 'There is no channel "nobody"'],
  [{ when: 'Temp > 1', stream: 'nowhere' }, 'There is no stream or definition "nowhere"'],
  [{ when: 'Temp > 1', deviceField: 'Sensor' }, 'Each event of telemetry has its device'],
])('the rule %j is refused', async (terms, message) => {
  await expect(addRule(terms)).rejects.toThrow(JSON.stringify(message).slice(1, -1).split('\\')[0]);
});
