import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import net from 'node:net';
import azure from 'azure-iot-device';
import transports from 'azure-iot-device-mqtt';
import mqtt from 'mqtt-packet';
import { describe, expect, onTestFinished, test } from 'vitest';
import { eventually, range, run, unique } from '#testing';
import { useSharedHub } from '#testing/vitest';

const hub = useSharedHub();
const ANY_ETAG = { 'if-match': '"*"' };
const newKey = () => randomBytes(32).toString('base64');
const bodies = async (device) => (await device.events()).map(({ body }) => body);
const endedWith = (device, code, reason = /./) =>
  eventually(async () =>
    expect((await device.disconnects())[0]).toMatchObject({ code, reason: expect.stringMatching(reason) }),
  );

const connectPacket = (device, more) => mqtt.generate({ cmd: 'connect', ...device.credentials(), ...more });
const publishPacket = (device, payload, more) =>
  mqtt.generate({ cmd: 'publish', topic: device.topic, payload, qos: 1, messageId: 1, ...more });

/** Sends the bytes in one write, and gives the packets that came back before the hub closed the connection. */
async function exchange(...bytes) {
  const [socket, parser, replies] = [net.connect(hub.status.ports.mqtt, '127.0.0.1'), mqtt.parser(), []];
  parser.on('packet', ({ cmd, returnCode }) => replies.push(returnCode ? `${cmd} ${returnCode}` : cmd));
  socket.on('data', (chunk) => parser.parse(chunk)).write(Buffer.concat(bytes));
  await once(socket, 'close');
  return replies;
}

describe('real clients', () => {
  test("Azure's device SDK runs hot and is switched on, with the connection string that the CLI prints", async () => {
    const id = unique("o'dd:id$");
    await hub.post('/api/processors', { name: unique('average'), module: 'average' });
    const { connectionString } = JSON.parse((await hub.cli('device', 'create', id, '--json')).stdout);
    const client = azure.Client.fromConnectionString(connectionString, transports.Mqtt);
    onTestFinished(() => client.close());
    await client.setOptions({ ca: hub.ca });
    await client.open();
    const command = once(client, 'message');
    for (const Index of range(8)) {
      const message = Object.assign(new azure.Message(JSON.stringify({ Index, Data: 26 })), {
        messageId: `m ${Index}+`,
      });
      message.properties.add('room name', 'a+b/c&d');
      await client.sendEvent(message);
    }
    expect(String((await command)[0].data)).toBe('SWITCH-ON');
    const [first] = await hub.get(`/api/streams/telemetry/events?deviceId=${encodeURIComponent(id)}`);
    expect(first).toMatchObject({
      body: { Index: 0 },
      properties: { 'room name': 'a+b/c&d' },
      systemProperties: { 'message-id': 'm 0+' },
    });
  });

  test('the printed mosquitto_pub command works as pasted, whatever the id holds', async () => {
    const id = unique("it's$(id)*!");
    const { stdout } = await hub.cli('device', 'create', id);
    expect(await run('sh', ['-c', stdout.trim().split('\n').at(-1)])).toMatchObject({ code: 0, stderr: '' });
    expect(await hub.get(`/api/streams/telemetry/events?deviceId=${encodeURIComponent(id)}`)).toMatchObject([
      { body: { Data: 25 } },
    ]);
  });
});

describe('telemetry', () => {
  test('many devices at once: all that is acknowledged is in the log, once and in order', async () => {
    const devices = await Promise.all(range(10).map(() => hub.connectedDevice()));
    await Promise.all(devices.map((device) => device.sendAll(range(1000))));
    for (const device of devices) expect(await bodies(device)).toEqual(range(1000));
  });

  test('packets sent behind CONNECT without waiting are all served', async () => {
    const device = await hub.addDevice();
    const packets = [
      publishPacket(device, '1', { qos: 0, retain: true }),
      publishPacket(device, '2'),
      mqtt.generate({ cmd: 'disconnect' }),
    ];
    expect(await exchange(connectPacket(device), ...packets)).toEqual(['connack', 'puback']);
    expect(await device.events()).toMatchObject([{ body: 1, properties: { 'mqtt-retain': 'true' } }, { body: 2 }]);
  });

  test('the size limit is exact, and counts properties', async () => {
    const device = await hub.connectedDevice();
    await device.send(Buffer.alloc(256 * 1024, 'x'));
    await expect(device.send(Buffer.alloc(256 * 1024 - 1, 'x'), 'k=v')).rejects.toThrow('closed');
    await endedWith(device, 'too-large', /262145 bytes, and the limit is 262144/);
    expect(await device.events()).toHaveLength(1);
  });

  test('a will is published when the connection breaks, and not after DISCONNECT', async () => {
    const device = await hub.addDevice();
    const will = (payload) => ({ will: { topic: `${device.topic}why=gone`, payload, qos: 1 } });
    await (await device.connect(will('polite'))).client.endAsync();
    await endedWith(device, 'closed-by-device');
    (await device.connect(will('sudden'))).client.stream.destroy();
    await eventually(async () =>
      expect(await device.events()).toMatchObject([
        { body: 'sudden', properties: { why: 'gone', 'iothub-MessageType': 'Will' } },
      ]),
    );
  });

  test('silence past the keep-alive ends the connection', async () => {
    const device = await hub.addDevice();
    expect(await exchange(connectPacket(device, { keepalive: 1 }), mqtt.generate({ cmd: 'pingreq' }))).toEqual([
      'connack',
      'pingresp',
    ]);
    await endedWith(device, 'keep-alive', /1\.5 s/);
  });
});

describe('bad input closes that connection alone, and the reason can be looked up', () => {
  const subscribe = (topic) => mqtt.generate({ cmd: 'subscribe', messageId: 2, subscriptions: [{ topic, qos: 1 }] });

  test.each([
    ['a reserved packet type', () => Buffer.from([0x00, 0x00]), 'protocol', /malformed/],
    ['a topic longer than its packet', () => Buffer.from([0x30, 0x02, 0xff, 0xff]), 'protocol', /malformed/],
    ['a length that never ends', () => Buffer.from([0x30, 0xff, 0xff, 0xff, 0xff, 0xff]), 'protocol', /malformed/],
    ['a packet that announces 256 MB', () => Buffer.from([0x30, 0xff, 0xff, 0xff, 0x7f]), 'too-large', /268435455/],
    ['a second CONNECT', (device) => connectPacket(device), 'protocol', /CONNECT/],
    ["another device's topic", (_, other) => publishPacket(other, 'x'), 'foreign-topic', /may publish to/],
    ['a topic with a zero byte', (device) => publishPacket(device, 'x', { topic: 'a\0b' }), 'foreign-topic', /a\\x00b/],
    [
      "another device's commands",
      (_, other) => subscribe(`devices/${other.id}/messages/devicebound/#`),
      'foreign-topic',
      /may subscribe to/,
    ],
    ['every topic', () => subscribe('#'), 'foreign-topic', /may subscribe to/],
  ])('%s', async (_, fault, code, reason) => {
    const [device, bystander] = [await hub.addDevice(), await hub.connectedDevice()];
    const replies = await exchange(
      connectPacket(device),
      publishPacket(device, 'before'),
      fault(device, bystander),
      ...(code === 'too-large' ? [] : [publishPacket(device, 'after')]),
    );
    expect(replies.filter((reply) => reply !== 'suback')).toEqual(['connack', 'puback']);
    await endedWith(device, code, reason);
    await bystander.send('fine');
    expect([await bodies(device), await bodies(bystander)]).toEqual([['before'], ['fine']]);
  });
});

describe('access', () => {
  test.each([
    ['a wrong key', (device) => device.credentials({ key: newKey() }), 5, /not signed/],
    ['an expired token', (device) => device.credentials({ seconds: -5 }), 5, /expired/],
    ['a wrong key', ({ id }) => ({ username: id, password: newKey() }), 5, /neither one of its keys nor a SAS token/],
    ['a made-up client id', () => ({ clientId: 'mosq-123' }), 5, /client id is "mosq-123"/],
    ['an unknown host', (device) => ({ username: `elsewhere/${device.id}` }), 5, /TIDEGATE_HOST/],
    [
      'a foreign will',
      () => ({ will: { topic: 'devices/other/messages/events/', payload: 'x' } }),
      5,
      /will was refused/,
    ],
  ])('%s is refused, with what was sent behind it', async (_, options, returnCode, reason) => {
    const device = await hub.addDevice();
    expect(await exchange(connectPacket(device, options(device)), publishPacket(device, 'x'))).toEqual([
      `connack ${returnCode}`,
    ]);
    await endedWith(device, expect.any(String), reason);
    expect(await device.events()).toEqual([]);
  });

  test('a refused connection leaves the live one alone', async () => {
    const device = await hub.connectedDevice();
    await exchange(connectPacket(device, device.credentials({ key: newKey() })));
    await exchange(connectPacket(device, { will: { topic: 'elsewhere', payload: 'x' } }));
    await device.send('still here');
    expect((await hub.get(`/devices/${device.id}`)).connectionState).toBe('Connected');
  });

  test.each([
    ['disabled', { status: 'disabled' }, /disabled/],
    [
      'given new keys',
      { authentication: { symmetricKey: { primaryKey: newKey(), secondaryKey: newKey() } } },
      /not signed/,
    ],
  ])('a device that is %s is cut off, will and all', async (_, change, reason) => {
    const device = await hub.addDevice();
    await device.connect({ will: { topic: device.topic, payload: 'last word' } });
    await hub.call('PUT', `/devices/${device.id}`, change, ANY_ETAG);
    await device.closed;
    await endedWith(device, 'unauthorized', reason);
    await expect(device.connect()).rejects.toThrow(/Not authorized/);
    expect(await device.events()).toEqual([]);
  });

  test('a deleted device is cut off, and its successor starts afresh', async () => {
    const device = await hub.connectedDevice();
    await device.command({ body: 'for the old one', messageId: 'm' });
    await hub.call('DELETE', `/devices/${device.id}`);
    await device.closed;
    await expect(device.connect()).rejects.toThrow(/Not authorized/);
    expect(await (await hub.addDevice(device.id)).commands()).toEqual([]);
  });

  test('a connection ends when its token does', async () => {
    const device = await hub.addDevice();
    await (
      await device.connect(device.credentials({ seconds: 2 }))
    ).closed;
    await endedWith(device, 'token-expired');
  });

  test("a policy's token needs DeviceConnect, and ends with the policy", async () => {
    const device = await hub.addDevice();
    const credentials = async (permission) => {
      const { name, primaryKey } = await hub.post('/api/policies', {
        name: unique('policy'),
        permissions: [permission],
      });
      return { name, ...device.credentials({ policy: name, key: primaryKey }) };
    };
    await expect(device.connect(await credentials('ServiceConnect'))).rejects.toThrow(/Not authorized/);
    const allowed = await credentials('DeviceConnect');
    await (await device.connect(allowed)).send('x');
    await hub.call('DELETE', `/api/policies/${allowed.name}`);
    await endedWith(device, 'unauthorized', /access ended/);
  });

  test('the newer connection wins, whichever replicas hold the two', async () => {
    const device = await hub.connectedDevice();
    // Connections are dealt to the two gateways in turn, and a bystander's shifts the turn.
    for (const shift of [false, false, true, true]) {
      if (shift) await hub.connectedDevice();
      const olderClosed = device.closed;
      await device.connect();
      await olderClosed;
      await device.send('x');
    }
    await eventually(async () =>
      expect((await device.disconnects()).map(({ code }) => code)).toEqual(Array(4).fill('replaced')),
    );
    expect((await hub.get(`/devices/${device.id}`)).connectionState).toBe('Connected');
  });
});
