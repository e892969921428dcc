import { get } from 'sparkplug-payload';
import { beforeEach, expect, onTestFinished, test } from 'vitest';
import { eventually, querySql, range, unique } from '#testing';
import { useSharedHub } from '#testing/vitest';
import { addFirmware, connect, subscriber } from './clients.js';

const hub = useSharedHub();
const tahu = get('spBv1.0');
let root;
let policy;
let gateway;
let client;

beforeEach(async () => {
  root = unique('t');
  policy = await hub.addClientPolicy();
  gateway = `policy/${policy.username}`;
  client = await connect(hub, policy);
});

async function addDecoder(terms) {
  const { name, consumerGroup } = await hub.post('/api/decoders', { name: unique('decoder'), ...terms });
  onTestFinished(() => hub.call('DELETE', `/api/decoders/${name}`));
  const reasons = async () => (
    await hub.caughtUp(consumerGroup),
    (await hub.deadLetters(consumerGroup)).map(({ reason }) => reason).sort()
  );
  return { name, consumerGroup, reasons };
}

const eventsOf = (id, count) =>
  eventually(async () => {
    const events = await hub.get(`/api/streams/telemetry/events?deviceId=${id}`);
    expect(events).toHaveLength(count);
    return events;
  });
const stateIs = (id, state) =>
  eventually(async () => expect((await hub.get(`/devices/${id}`)).connectionState).toBe(state));

test('a device behind a gateway is a device of its own, with events, state, last seen, tags and commands', async () => {
  const [id, topic] = [`${root}-f1`, `${root}/north/${root}-f1`];
  const { name, reasons } = await addDecoder({
    topic: `${root}/{site}/{device}/{measure}`,
    register: { [gateway]: 5 },
    tags: ['limit'],
    commandTopic: `${root}/{site}/{device}/set`,
  });
  await client.subscribe(`${root}/+/+/set/#`);
  await client.publish(`${topic}/status`, 'Online');
  await stateIs(id, 'Connected');
  await hub.call('PATCH', `/twins/${id}`, { tags: { limit: -15 } });
  await client.publish(`${topic}/temp`, '-18.4');
  const [event] = await eventsOf(id, 1);
  expect(event).toMatchObject({
    body: { device: id, site: 'north', measure: 'temp', value: -18.4, limit: -15 },
    properties: { decoder: name, topic: `${topic}/temp` },
    systemProperties: { 'tidegate-via': gateway },
  });
  const [partition, offset] = event.systemProperties['tidegate-original'].split('/');
  expect(
    await hub.get(`/api/streams/mqtt-messages/events?partition=${partition}&offset=${offset}&limit=1`),
  ).toMatchObject([{ body: -18.4 }]);
  const device = await hub.get(`/devices/${id}`);
  expect([device.gateway, Date.parse(device.lastActivityTime)]).toEqual([gateway, Date.parse(event.body.time)]);

  for (const command of [{ body: 'x', topic: 'elsewhere' }, { body: 'DEFROST' }])
    await hub.post(`/api/devices/${id}/commands`, command);
  expect(await client.hear()).toMatchObject({ topic: `${topic}/set`, payload: 'DEFROST' });
  expect(await hub.get(`/api/devices/${id}/commands`)).toMatchObject([
    { state: 'undeliverable' },
    { state: 'unconfirmed' },
  ]);
  await client.publish(`${topic}/status`, 'Offline');
  await stateIs(id, 'Disconnected');
  await eventually(async () => {
    const told = (await hub.get(`/api/streams/hub-events/events?deviceId=${id}`)).map(
      ({ properties }) => properties.opType,
    );
    expect(told.filter((type) => /onnected$/.test(type))).toEqual(['deviceConnected', 'deviceDisconnected']);
  });
  expect(await reasons()).toEqual([]);
});

test('a gateway speaks only for its own devices, and registers only up to its limit', async () => {
  const stranger = await connect(hub, await hub.addClientPolicy());
  const { consumerGroup, reasons } = await addDecoder({ topic: `${root}/{device}`, register: { [gateway]: 2 } });
  await hub.addDevice(`${root}-own`);
  for (const name of ['a', 'b', 'c', 'own']) await client.publish(`${root}/${root}-${name}`, '1');
  for (const name of ['a', 'd']) await stranger.publish(`${root}/${root}-${name}`, '2');
  expect(
    (await reasons())
      .map((reason) => /may not speak|has the 2 devices|let the decoder register/.exec(reason)[0])
      .sort(),
  ).toEqual(['has the 2 devices', 'let the decoder register', 'may not speak', 'may not speak']);
  expect((await eventsOf(`${root}-a`, 1))[0].body.value).toBe(1);
  await hub.cli('device', 'update', `${root}-own`, '--gateway', gateway);
  await hub.post('/api/dead-letters/replay', { consumerGroup });
  await eventsOf(`${root}-own`, 1);
});

test("a device's own message is decoded once, by the most specific decoder, and a gateway device gets its probes' commands", async () => {
  const topicProfile = { publish: [`${root}/#`], subscribe: [`${root}/set/+`] };
  const logger = await subscriber(hub, await addFirmware(hub, root, { topicProfile }), `${root}/set/+`);
  const listener = await subscriber(hub, policy, `${root}/+`);
  await addDecoder({ topic: `${root}/{measure}`, field: '{measure}' });
  const terms = {
    topic: `${root}/log`,
    columns: ['device', 'temp'],
    register: { [root]: 2 },
    commandTopic: `${root}/set/{device}`,
  };
  await addDecoder(terms);
  expect((await hub.request('POST', '/api/decoders', { name: root, ...terms })).status).toBe(409);

  const lines = `${root}-1;-18,4\n${root}-2;-20`;
  for (const [level, payload] of [
    ['log', lines],
    ['volts', '12'],
    ['deep/other', '{"raw":1}'],
  ])
    await logger.publish(`${root}/${level}`, payload);
  expect((await eventsOf(root, 2)).map(({ body }) => body.volts ?? body.raw).sort()).toEqual([1, 12]);
  expect((await eventsOf(`${root}-1`, 1))[0]).toMatchObject({
    body: { temp: -18.4 },
    systemProperties: { 'tidegate-via': root },
  });
  expect(await listener.hearUntil('12')).toEqual([lines]);
  await hub.post(`/api/devices/${root}-2/commands`, { body: 'RESET' });
  expect(await logger.hear()).toMatchObject({ topic: `${root}/set/${root}-2`, payload: 'RESET' });
});

test('a new decoder reads what a wider one has yet to, and a message has a limit of readings', async () => {
  const register = { [gateway]: 1 };
  const wide = await addDecoder({ topic: `${root}/{site}/{device}`, register });
  await querySql(
    hub.status.databaseUrl,
    `WITH stopped AS (UPDATE consumer_groups SET paused = true WHERE name = '${wide.consumerGroup}' RETURNING id)
     UPDATE tasks SET epoch = epoch + 1 FROM stopped WHERE group_id = id`,
  );
  await client.publish(`${root}/north/${root}`, '1');
  const { reasons } = await addDecoder({ topic: `${root}/north/{device}`, register });
  await client.publish(`${root}/north/${root}`, JSON.stringify(range(10_001).map(() => ({}))));
  expect(await reasons()).toEqual([expect.stringContaining('10001 readings')]);
  expect((await eventsOf(root, 1))[0].body.value).toBe(1);
});

test('a plug behind a gateway gets each command once, though its profile takes commands on the same topic', async () => {
  await hub.call('PUT', `/devices/${root}`, { topicProfile: { name: 'tasmota' }, gateway });
  await addDecoder({ topic: `${root}/{device}`, commandTopic: 'cmnd/{device}' });
  await client.subscribe(`cmnd/${root}/#`);
  await client.publish(`${root}/${root}`, '1');
  await eventsOf(root, 1);
  await client.publish(`cmnd/${root}/POWER`, 'published');
  for (const body of ['ON', 'OFF'])
    await hub.post(`/api/devices/${root}/commands`, { body, topic: `cmnd/${root}/POWER` });
  expect(await client.hearUntil('OFF')).toEqual(['published', 'ON']);
  expect(await hub.get(`/api/devices/${root}/commands`)).toMatchObject([
    { state: 'unconfirmed' },
    { state: 'unconfirmed' },
  ]);
});

test('one command proposes a decoder and a data set, and a replay after a change replaces their rows and calls nobody', async () => {
  const packet = (n) => ({ cmd: 'publish', topic: `${root}/${root}-f${n % 2}/temp`, payload: `${-n}`, qos: 0 });
  client.send(...range(40).map(packet));
  await client.publish(`${root}-end`, '');
  const tried = await hub.cli('decoder', 'try', `${root}/${root}-f1/temp`);
  expect(tried.stdout).toMatch(/"measure":"temp"[^]*Add --save/);
  expect(await hub.get('/api/decoders')).toEqual([]);
  const { decoder, definition } = JSON.parse(
    (await hub.cli('decoder', 'try', `${root}/${root}-f1/temp`, '--save', '--json')).stdout,
  );
  onTestFinished(() => hub.call('DELETE', `/api/decoders/${decoder.name}`));
  hub.defined.push(definition.name);
  const holds = (values) =>
    eventually(async () =>
      expect((await hub.get(`/odata/${definition.name}?$orderby=time`)).value.map(({ value }) => value)).toEqual(
        values,
      ),
    );
  await holds(range(40).map((n) => 0 - n));

  const rule = await hub.addProcessor(`export function processEvents(context, events) {
    for (const { deviceId } of events) if (deviceId?.startsWith('${root}')) context.sendCommand(deviceId, 'ALARM');
  }`);
  await hub.call('PUT', `/api/decoders/${decoder.name}`, {
    ...decoder,
    fields: { value: { scale: 0.5, offset: 100 } },
  });
  expect((await hub.cli('decoder', 'replay', decoder.name)).code).toBe(0);
  await holds(range(40).map((n) => 100 - n / 2));
  await eventually(async () => expect((await hub.group(rule)).withheldCommands).toBe(40));
});

test('a Sparkplug node that was born unheard is asked again, is read by its aliases, takes commands and dies', async () => {
  const { reasons } = await addDecoder({ format: 'sparkplug', topic: `spBv1.0/${root}/#`, register: { [gateway]: 5 } });
  const encode = (metrics, seq) => Buffer.from(tahu.encodePayload({ timestamp: Date.now(), seq, metrics }));
  const bdSeq = [{ name: 'bdSeq', type: 'UInt64', value: 1 }];
  const will = { topic: `spBv1.0/${root}/NDEATH/edge`, payload: encode(bdSeq), qos: 1 };
  const node = await subscriber(hub, { ...policy, will }, [`spBv1.0/${root}/NCMD/#`, `spBv1.0/${root}/DCMD/#`]);
  const send = (type, metrics, seq) =>
    node.publish(`spBv1.0/${root}/${type}/edge${type[0] === 'D' ? '/f1' : ''}`, encode(metrics, seq), { qos: 0 });
  const command = async () => tahu.decodePayload((await node.next('publish')).payload).metrics;
  const id = `${root}.edge.f1`;

  await send('DDATA', [{ alias: 7, type: 'Float', value: -1 }], 9);
  expect(await command()).toMatchObject([{ name: 'Node Control/Rebirth', value: true }]);
  await send('NBIRTH', bdSeq, 0);
  await send('DBIRTH', [{ name: 'Temp', alias: 7, type: 'Float', value: -18.4 }], 1);
  await send('DDATA', [{ alias: 7, type: 'Float', value: -18.9 }], 2);
  expect((await eventsOf(id, 2)).map(({ body }) => body.Temp)).toEqual([-18.4, -18.9]);
  await stateIs(id, 'Connected');
  await hub.post(`/api/devices/${id}/commands`, { body: { Temp: -20 } });
  expect(await command()).toMatchObject([{ name: 'Temp', type: 'Float', value: -20 }]);
  await node.drop();
  await stateIs(id, 'Disconnected');
  expect(await reasons()).toEqual([expect.stringContaining('alias 7')]);
});

test("a LoRaWAN uplink is read by its script, and a script's failure costs one message", async () => {
  const script = 'function decodeUplink({ bytes }) { while (!bytes[0]); return { data: { temp: -bytes[0] } }; }';
  const { reasons } = await addDecoder({ format: 'things-stack', script, register: { [gateway]: 1 } });
  for (const byte of [0, 18]) {
    const uplink_message = { f_port: 1, frm_payload: Buffer.of(byte).toString('base64') };
    await client.publish(
      `v3/app/devices/${root}/up`,
      JSON.stringify({ end_device_ids: { device_id: root }, uplink_message }),
    );
  }
  expect((await eventsOf(root, 1))[0].body).toMatchObject({ temp: -18, application: 'app' });
  expect(await reasons()).toEqual(['The script ran for more than 500 ms.']);
});

test.each([
  ['tele/ROOT/SENSOR', '{"Time":"2030-01-31T08:00:00","DS18B20":{"Temperature":-18.4},"TempUnit":"C"}'],
  ['ROOT/f1/door', 'OPEN'],
  ['ROOT/f1/log', '17;-18,4;OK'],
])('what is proposed for %s can be saved, and takes that message', async (pattern, payload) => {
  const topic = pattern.replace('ROOT', root).replace('f1', `${root}-1`).replace('tele', `${root}-tele`);
  await client.publish(topic, payload);
  const { decoder, definition } = await hub.post('/api/decoders/preview', { topic });
  const dataSet = await hub.define(definition.properties, definition);
  await addDecoder({ ...decoder, start: 'earliest' });
  await eventually(async () => expect(await dataSet.read()).toHaveLength(1));
});
