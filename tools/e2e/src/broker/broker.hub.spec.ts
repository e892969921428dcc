// What this broker does beyond any other: policies' rights, devices, jobs and processors.
import { beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { eventually, range, unique } from '#testing';
import { useSharedHub } from '#testing/vitest';
import { addFirmware, connect, subscriber, troubled } from './clients.js';

const hub = useSharedHub();
const V5 = { protocolVersion: 5 };
let all;
let root;
beforeAll(async () => void (all = await hub.addClientPolicy()));
beforeEach(() => void (root = unique('t')));

describe('rights', () => {
  test('a wide filter hears only what is granted, live and retained, and one that never could is refused', async () => {
    const narrow = await hub.addClientPolicy({ subscribe: [`${root}/open/+`] });
    const publisher = await connect(hub, all);
    for (const level of ['open', 'secret'])
      await publisher.publish(`${root}/${level}/a`, `retained ${level}`, { retain: true });
    const client = await connect(hub, { ...narrow, ...V5 });
    const filters = ['#', `${root}/secret/#`, '$SYS/#', 'a/#/b', '$share/g', 'devices/+/messages/devicebound/#'];
    expect(await client.subscribe(filters)).toEqual([1, 0x87, 0x87, 0x8f, 0x8f, 0x87]);
    for (const level of ['secret', 'open']) await publisher.publish(`${root}/${level}/a`, level);
    expect(await client.hearUntil('open')).toEqual(['retained open']);
    expect(await (await connect(hub, narrow)).subscribe('elsewhere')).toEqual([0x80]);
    await troubled(hub, narrow, /"elsewhere" would hear nothing/);
  });

  test('a publish that is not granted is never acknowledged as stored', async () => {
    const narrow = await hub.addClientPolicy({ publish: [`${root}/open`, 'devices/#'] });
    const listener = await subscriber(hub, all, `${root}/#`);
    const [modern, older] = [await connect(hub, { ...narrow, ...V5 }), await connect(hub, narrow)];
    expect(await modern.publish(`${root}/secret`, 'no', { qos: 2 })).toBe(0x87);
    expect(await modern.publish('devices/any/messages/events/', 'no')).toBe(0x87);
    expect(await modern.publish(`${root}/open`, Buffer.alloc(2 ** 20 + 1))).toBe(0x97);
    await expect(older.publish(`${root}/other`, 'no')).rejects.toThrow('No puback came');
    await modern.publish(`${root}/open`, 'yes');
    expect(await listener.hearUntil('yes')).toEqual([]);
    await troubled(hub, narrow, /and not to ".*\/other"/);
  });

  test('any client may tell its own state as a bridge, in one byte', async () => {
    const client = await connect(hub, { ...(await hub.addClientPolicy({ publish: [root] })), ...V5, clientId: root });
    const tell = (clientId, state) => client.publish(`$SYS/broker/connection/${clientId}/state`, state);
    expect([await tell(root, '1'), await tell(root, '10'), await tell('other', '1')]).toEqual([0, 0x97, 0x87]);
  });

  test("a bridge's publish that is too large is acknowledged and dropped", async () => {
    const [listener, bridge] = [await subscriber(hub, all, root), await connect(hub, { ...all, bridgeMode: true })];
    for (const payload of [Buffer.alloc(2_000_000), 'next']) await bridge.publish(root, payload);
    expect(await listener.hearUntil('next')).toEqual([]);
    await troubled(hub, all, /had 2000000 bytes/);
  });

  test('a wrong key, a foreign will and a policy with no topics are refused, and the cause can be looked up', async () => {
    const policy = await hub.addClientPolicy({ publish: [`${root}/#`] });
    const { name, primaryKey } = await hub.post('/api/policies', { name: root, permissions: ['Manage'] });
    const plain = { username: name, password: primaryKey };
    for (const [options, of, cause] of [
      [{ ...policy, password: 'guess' }, policy, /none of the policy's keys/],
      [{ ...policy, will: { topic: 'elsewhere', payload: 'x' } }, policy, /will was refused/],
      [plain, plain, /has no topics/],
    ]) {
      expect((await connect(hub, options)).connack.returnCode).toBe(5);
      await troubled(hub, of, cause);
    }
  });

  test("a policy's topics open nothing of the API, and two policies' sessions never meet", async () => {
    const authorization = `Basic ${btoa(`${all.username}:${all.password}`)}`;
    for (const route of ['/api/mqtt/topics', '/api/streams/mqtt-messages/events'])
      expect((await hub.request('GET', route, undefined, { authorization })).status).toBe(403);
    const first = await subscriber(hub, { ...all, clientId: root, clean: false }, root);
    const other = await connect(hub, { ...(await hub.addClientPolicy()), clientId: root, clean: false });
    await other.publish(root, 'x');
    expect([other.connack.sessionPresent, (await first.hear()).payload]).toEqual([false, 'x']);
  });

  test.each([
    ['its key is replaced', (route) => hub.post(`${route}/rotate`, { key: 'primary' })],
    ['its topics change', (route) => hub.call('PUT', route, { topics: { subscribe: ['other'] } })],
    ['it is deleted', (route) => hub.call('DELETE', route)],
  ])('a connection ends with no will when %s', async (_, change) => {
    const policy = await hub.addClientPolicy();
    const listener = await subscriber(hub, all, root);
    const client = await connect(hub, { ...policy, ...V5, will: { topic: root, payload: 'gone' } });
    await change(`/api/policies/${policy.username}`);
    expect((await client.next('disconnect')).reasonCode).toBe(0x87);
    await listener.publish(root, 'end');
    expect(await listener.hearUntil('end')).toEqual([]);
  });
});

describe('subscribers', () => {
  test('one that stops reading holds up nobody, and then gets all in order', async () => {
    const [slow, quick, publisher] = [
      await subscriber(hub, all, root),
      await subscriber(hub, all, root),
      await connect(hub, all),
    ];
    slow.socket.pause();
    const numberOf = async (client) => parseInt((await client.hear()).payload);
    for (const n of range(60)) {
      await publisher.publish(root, `${n}`.padEnd(500_000));
      expect(await numberOf(quick)).toBe(n);
    }
    slow.socket.resume();
    for (const n of range(60)) expect(await numberOf(slow)).toBe(n);
  });

  test('a shared subscription gives no retained message, and hands on what a member leaves unanswered', async () => {
    const publisher = await connect(hub, all);
    await publisher.publish(root, 'retained', { retain: true });
    const first = await subscriber(hub, all, `$share/g/${root}`);
    await publisher.publish(root, 'x');
    expect((await first.peek()).payload).toBe('x');
    const second = await subscriber(hub, all, `$share/g/${root}`);
    await first.drop();
    expect((await second.hear()).payload).toBe('x');
  });

  test('of a repeated subscription identifier the last counts', async () => {
    const client = await connect(hub, { ...all, ...V5 });
    await client.subscribe(root, undefined, { subscriptionIdentifier: [3, 4] });
    await client.publish(root, 'x');
    expect((await client.hear()).properties).toEqual({ subscriptionIdentifier: 4 });
  });

  test('a property of the greatest length still fits once its control characters are replaced', async () => {
    const client = await subscriber(hub, { ...all, ...V5 }, root);
    await client.publish(root, 'x', { properties: { userProperties: { note: '\x01'.repeat(65_535) } } });
    expect((await client.hear()).properties.userProperties.note).toBe('?'.repeat(65_535));
  });

  test('one that refuses a message goes on, and people can see that', async () => {
    const client = await subscriber(hub, { ...all, ...V5, properties: { receiveMaximum: 1 } }, root);
    for (const payload of ['refused', 'next']) await client.publish(root, payload);
    client.send({ cmd: 'puback', messageId: (await client.peek()).messageId, reasonCode: 0x99 });
    expect((await client.hear()).payload).toBe('next');
    await troubled(hub, all, /refused a message, with the reason code 0x99/);
  });

  test('a message whose PUBREC comes before it could be sent again is not sent again', async () => {
    const lasting = (receiveMaximum) => ({
      ...all,
      ...V5,
      clientId: root,
      clean: false,
      properties: { sessionExpiryInterval: 60, receiveMaximum },
    });
    const [first, publisher] = [await connect(hub, lasting(2)), await connect(hub, all)];
    await first.subscribe(root, { qos: 2 });
    for (const qos of [1, 2]) await publisher.publish(root, `${qos}`, { qos });
    const [, { messageId }] = [await first.peek(), await first.peek()];
    await first.drop();
    // The first message takes its only place, so the second has to wait.
    const second = await connect(hub, lasting(1));
    const repeated = await second.peek();
    second.send({ cmd: 'pubrec', messageId });
    await second.next('pubrel');
    second.send({ cmd: 'pubcomp', messageId }, { cmd: 'puback', messageId: repeated.messageId });
    await publisher.publish(root, 'end');
    expect([repeated.payload, await second.hearUntil('end')]).toEqual(['1', []]);
  });

  test('people see topics and clients, and can clear the one and forget the other', async () => {
    const client = await subscriber(hub, { ...all, clientId: root, clean: false }, `${root}/+`);
    await client.publish(`${root}/kept`, '-18.4', { retain: true });
    await client.publish(`${root}/passing`, Buffer.of(0xff));
    expect(await hub.get(`/api/mqtt/topics?filter=${root}/%23`)).toMatchObject([
      { topic: `${root}/kept`, body: '-18.4', retained: true, sender: `policy/${all.username}` },
      { topic: `${root}/passing`, bodyBase64: '/w==', retained: false },
    ]);
    expect((await hub.cli('mqtt', 'topics', `${root}/kept`)).stdout).toMatch(/kept .* yes +-18\.4/);
    expect((await hub.cli('mqtt', 'clients')).stdout).toMatch(new RegExp(`${root} +connected .*${root}/\\+`));
    expect((await hub.cli('mqtt', 'clear', `${root}/#`)).stdout).toBe('Deleted 1 retained message.\n');
    await hub.cli('mqtt', 'forget', all.username, root);
    await client.closed;
    expect((await connect(hub, { ...all, clientId: root, clean: false })).connack.sessionPresent).toBe(false);
  });
});

describe('devices', () => {
  test('each event is heard once, under the topic that it was published to, whatever its properties claim', async () => {
    const device = await hub.connectedDevice();
    const plug = await connect(hub, await addFirmware(hub, root, { topicProfile: { name: 'tasmota' } }));
    const listener = await subscriber(hub, all, [`devices/${device.id}/#`, `+/${root}/#`]);
    for (const bag of ['', `topic=tele%2F${root}`, 'a=1+1#']) {
      await device.send('x', bag);
      expect((await listener.hear()).topic).toBe(device.topic + bag.replace('+1#', '%2B1%23'));
    }
    await plug.publish(`tele/${root}/LWT`, 'Online', { retain: true, qos: 2 });
    await plug.publish(`tele/${root}/SENSOR`, 'end');
    expect(await listener.hearUntil('end')).toEqual(['Online']);
    expect((await (await subscriber(hub, all, `tele/${root}/#`)).hear()).payload).toBe('Online');
    expect(await hub.get(`/api/streams/telemetry/events?deviceId=${root}`)).toMatchObject([
      { body: 'Online', topic: `tele/${root}/LWT` },
      { body: 'end' },
    ]);
  });

  test('an event at QoS 2 is stored once, however early its connection is lost, until a clean start', async () => {
    const device = await hub.addDevice();
    const lasting = { ...device.credentials(), clean: false };
    const event = (n, more) => ({
      cmd: 'publish',
      topic: device.topic,
      payload: `${n}`,
      qos: 2,
      messageId: n + 1,
      ...more,
    });
    let client = await connect(hub, lasting);
    await client.publish(device.topic, 'first', { qos: 2 });
    for (const round of range(6)) {
      const numbers = range(20).map((n) => 20 * round + n);
      const next = connect(hub, lasting);
      client.send(...numbers.map((n) => event(n)));
      if (round % 2) client.socket.end();
      client = await next;
      expect(client.connack.sessionPresent).toBe(true);
      client.send(...numbers.map((n) => event(n, { dup: true })));
      for (const n of numbers) expect((await client.next('pubrec')).messageId).toBe(n + 1);
    }
    client = await connect(hub, lasting);
    client.send({ cmd: 'pubrel', messageId: 1 }, event(0, { payload: 'released' }));
    await client.next('pubrec');
    await connect(hub, device.credentials());
    client = await connect(hub, lasting);
    client.send(event(1, { payload: 'clean' }));
    await client.next('pubrec');
    const bodies = (await device.events()).map(({ body }) => String(body));
    expect(bodies).toEqual(['first', ...range(120).map(String), 'released', 'clean']);
  });

  test("on IoT Hub's topic a message is retained, unless that has properties or is no topic", async () => {
    const { client, topic } = await hub.connectedDevice();
    for (const bag of ['', 'a=1', 'a=#/messages/events/'])
      await client.publishAsync(topic + bag, `bag ${bag}`, { qos: 1, retain: true });
    const listener = await subscriber(hub, all, [`${topic}#`, root]);
    await listener.publish(root, 'end');
    expect(await listener.hearUntil('end')).toEqual(['bag ']);
  });

  test('a publish on its command topic switches one plug, and no other hears that or can do it', async () => {
    const plugs = [];
    for (const id of [root, `${root}-other`]) {
      const topicProfile = { name: 'tasmota', publish: ['cmnd/#'] };
      plugs.push(
        await subscriber(
          hub,
          { ...(await addFirmware(hub, id, { topicProfile })), protocolId: 'MQIsdp', protocolVersion: 3, clientId: id },
          'cmnd/#',
        ),
      );
    }
    const assistant = await connect(hub, all);
    await plugs[1].publish(`cmnd/${root}/POWER`, 'from a device');
    await assistant.publish(`cmnd/${root}/POWER`, 'ON', { qos: 0 });
    expect(await plugs[0].hear()).toMatchObject({ topic: `cmnd/${root}/POWER`, payload: 'ON' });
    await assistant.publish(`cmnd/${root}-other/POWER`, 'own');
    expect(await plugs[1].hearUntil('own')).toEqual([]);
    await eventually(async () =>
      expect(await hub.get(`/api/devices/${root}/commands`)).toMatchObject([{ body: 'ON', state: 'unconfirmed' }]),
    );
  });

  test('a sensor that sleeps gets the last retained command when it wakes', async () => {
    const sensor = await addFirmware(hub, root, { topicProfile: { subscribe: ['set/{topic}'] } });
    const assistant = await connect(hub, all);
    for (const interval of ['60', '600']) await assistant.publish(`set/${root}`, interval, { retain: true });
    expect((await (await subscriber(hub, sensor, `set/${root}`)).hear()).payload).toBe('600');
  });
});

describe('jobs and processors', () => {
  test('a job reads published messages with SQL, and publishes rows or their bodies', async () => {
    const listener = await subscriber(hub, all, `${root}/out/#`);
    const query = `
      WITH own AS (SELECT t FROM [mqtt-messages] m WHERE GetMetadataPropertyValue(m, '[User].[topic]') = '${root}/in')
      SELECT t INTO whole FROM own WHERE t = 1
      SELECT CONCAT('${root}/out/', CAST(t AS nvarchar(max))) AS topic, 'HOT' AS body INTO bare FROM own WHERE t = 2`;
    const outputs = { whole: { mqtt: { topic: `${root}/out/row`, retain: true } }, bare: { mqtt: {} } };
    await hub.post('/api/jobs', { name: root, query, outputs });
    for (const [t, topic, payload] of [
      [1, 'row', '{"t":1}'],
      [2, '2', 'HOT'],
    ]) {
      await listener.publish(`${root}/in`, JSON.stringify({ t }));
      expect(await listener.hear()).toMatchObject({ topic: `${root}/out/${topic}`, payload });
    }
    expect(await (await subscriber(hub, all, `${root}/out/#`)).hear()).toMatchObject({
      payload: '{"t":1}',
      retain: true,
    });
  });

  test("a processor's publish reaches subscribers and a plug, and history's does not", async () => {
    const plug = await subscriber(hub, await addFirmware(hub, root, { topicProfile: { name: 'tasmota' } }), 'cmnd/#');
    const [listener, stream] = [await subscriber(hub, all, `cmnd/${root}/#`), await hub.addStream({ partitions: 1 })];
    await hub.post(`/api/streams/${stream}/events`, { word: 'OLD' });
    const source = `export function processEvents(context, events) {
      for (const event of events) context.publish('cmnd/${root}/POWER', event.json().word);
    }`;
    const name = await hub.addProcessor(source, { stream, start: 'earliest' });
    await hub.post(`/api/streams/${stream}/events`, { word: 'ON' });
    expect([await listener.hearUntil('ON'), await plug.hearUntil('ON')]).toEqual([[], []]);
    expect((await hub.group(name)).withheldPublishes).toBe(1);
  });
});
