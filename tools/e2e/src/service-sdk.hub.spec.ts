import device from 'azure-iot-device';
import iothub from 'azure-iothub';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { eventually, querySql, range, unique } from '#testing';
import { useSharedHub } from '#testing/vitest';
import { addPolicy, PlainClient, trustHub } from './amqp-clients.js';

const hub = useSharedHub();
let service;
beforeAll(async () => {
  service = await addPolicy(hub, 'ServiceConnect');
  return trustHub(hub);
});

async function open({ name, primaryKey } = service) {
  const client = iothub.Client.fromConnectionString(
    `HostName=localhost:${hub.status.ports.amqps};SharedAccessKeyName=${name};SharedAccessKey=${primaryKey}`,
  );
  await client.open();
  onTestFinished(() => client.close());
  return client;
}

const message = (body, fields = {}) => Object.assign(new device.Message(body), fields);
const outcomesIn = (data, { id }) =>
  JSON.parse(data)
    .filter(({ deviceId }) => deviceId === id)
    .map(({ originalMessageId, statusCode }) => `${originalMessageId} ${statusCode}`);

async function receiveFeedback(target) {
  const { result: receiver } = await (await open()).getFeedbackReceiver();
  const outcomes = [];
  receiver.on('message', (feedback) => outcomes.push(...outcomesIn(feedback.data, target)));
  return outcomes;
}

function feedbackIsGone({ id }) {
  const left = `SELECT FROM command_feedback JOIN commands ON commands.id = command_id WHERE device_id = '${id}'`;
  return eventually(async () => expect(await querySql(hub.status.databaseUrl, left)).toEqual([]), 10);
}

test('a command reaches the device with its ids, content type, expiry and properties', async () => {
  const valve = await (await hub.connectedDevice(unique('valve:(1)%'))).listen();
  const topics = [];
  valve.client.on('message', (topic) => topics.push(topic));
  const [messageId, expiryTimeUtc] = [crypto.randomUUID(), Date.now() + 60_000];
  const command = message('{"open":true}', {
    messageId,
    expiryTimeUtc,
    correlationId: 'c 1',
    contentType: 'application/json',
    contentEncoding: 'utf-8',
  });
  command.properties.add('a/b', 'c&d');
  await (await open()).send(valve.id, command);
  await eventually(() => expect(valve.received).toEqual(['{"open":true}']));
  expect(Object.fromEntries(new URLSearchParams(topics[0].split('/').at(-1)))).toMatchObject({
    '$.mid': messageId,
    '$.cid': 'c 1',
    '$.ct': 'application/json',
    '$.ce': 'utf-8',
    '$.exp': new Date(expiryTimeUtc).toISOString().replace('Z', '0000Z'),
    'a/b': 'c&d',
  });
});

test("commands sent at once keep their order, and each refusal is Azure's error for it", async () => {
  const [client, { id, commandBodies }] = [await open(), await hub.addDevice()];
  const errorOf = (...command) =>
    client.send(...command).then(
      () => 'accepted',
      ({ name }) => name,
    );
  const bodies = range(50).map((n) => `n${n}`);
  expect(
    await Promise.all([
      errorOf('nobody', 'x'),
      errorOf(id, 'x'.repeat(70_000)),
      errorOf(id, 'x'.repeat(700_000)),
      errorOf(id, message('x', { expiryTimeUtc: Date.now() + 3 * 86_400_000 })),
      ...[...bodies, 'one too many'].map((body) => errorOf(id, body)),
    ]),
  ).toEqual([
    'DeviceNotFoundError',
    'MessageTooLargeError',
    'MessageTooLargeError',
    'ArgumentError',
    ...bodies.map(() => 'accepted'),
    'DeviceMaximumQueueDepthExceededError',
  ]);
  expect(await commandBodies()).toEqual(bodies);
});

test('sending needs the right key and ServiceConnect', async () => {
  const unauthorized = { name: 'UnauthorizedError' };
  await expect(open({ ...service, primaryKey: btoa('a key of no policy') })).rejects.toMatchObject({
    amqpError: unauthorized,
  });
  const client = await open(await addPolicy(hub, 'RegistryRead'));
  await expect(client.send((await hub.addDevice()).id, 'x')).rejects.toMatchObject(unauthorized);
});

test.each([
  [1, 'completed'],
  [0, 'unconfirmed'],
])('at QoS %i, feedback has just the outcomes that were asked for, and waits for a receiver', async (qos, state) => {
  const [client, valve] = [await open(), await hub.addDevice()];
  const sendWithEachAck = async (fate, fields = {}) => {
    for (const ack of ['none', 'positive', 'negative', 'full'])
      await client.send(valve.id, message('x', { messageId: `${fate}-${ack}`, ack, ...fields }));
  };
  await sendWithEachAck('purged');
  await hub.call('DELETE', `/devices/${valve.id}/commands`);
  await sendWithEachAck('stale', { expiryTimeUtc: Date.now() - 1000 });
  await sendWithEachAck('done');
  await (await valve.connect()).listen(qos);
  await eventually(async () => expect((await valve.commandStates()).at(-1)).toBe(state));

  const outcomes = await receiveFeedback(valve);
  await eventually(() => expect(outcomes).toContain('done-full Success'));
  expect(outcomes.sort()).toEqual([
    'done-full Success',
    'done-positive Success',
    'purged-full Purged',
    'purged-negative Purged',
    'stale-full Expired',
    'stale-negative Expired',
  ]);
});

test('a command to a device that never connects gives feedback as it expires', async () => {
  const absent = await hub.addDevice();
  const outcomes = await receiveFeedback(absent);
  await (
    await open()
  ).send(absent.id, message('x', { messageId: 'm', ack: 'negative', expiryTimeUtc: Date.now() + 500 }));
  await eventually(() => expect(outcomes).toEqual(['m Expired']), 10);
});

test('feedback that is abandoned or left unanswered comes again, through any replica, until it is completed', async () => {
  const [client, valve] = [await open(), await (await hub.connectedDevice()).listen()];
  const takeOne = async (settle) => {
    const plain = new PlainClient(hub);
    await plain.putToken(service);
    const { link, messages } = await plain.receive('/messages/serviceBound/feedback', {
      autoaccept: false,
      credit_window: 0,
    });
    link.on('message', ({ delivery }) => settle(delivery)).add_credit(1);
    await eventually(() => expect(messages).toHaveLength(1), 10);
    plain.connection.close();
    await plain.closed;
    return outcomesIn(messages[0].body.content, valve);
  };
  await client.send(valve.id, message('x', { messageId: 'first', ack: 'full' }));
  expect(await takeOne((delivery) => delivery.release())).toEqual(['first Success']);
  expect(await takeOne(() => {})).toEqual(['first Success']);
  expect(await takeOne((delivery) => delivery.accept())).toEqual(['first Success']);
  await feedbackIsGone(valve);
});

test('feedback that is never settled comes again when its lock runs out, until it was delivered too often', async () => {
  const [plain, absent] = [new PlainClient(hub), await hub.addDevice()];
  onTestFinished(() => plain.connection.close());
  await plain.putToken(service);
  const { link, messages } = await plain.receive('/messages/serviceBound/feedback', { autoaccept: false });
  link.on('message', ({ delivery }) => messages.length > 1 && delivery.release());
  await (await open()).send(absent.id, message('x', { messageId: 'm', ack: 'full', expiryTimeUtc: Date.now() }));
  await feedbackIsGone(absent);
  expect(messages.flatMap(({ body }) => outcomesIn(body.content, absent))).toEqual(Array(3).fill('m Expired'));
});

test("the SDK's receiver abandons feedback, and completes it", async () => {
  const [client, absent] = [await open(), await hub.addDevice()];
  const { result: receiver } = await client.getFeedbackReceiver();
  const outcomes = [];
  receiver.on('message', (feedback) => {
    outcomes.push(...outcomesIn(feedback.data, absent));
    receiver[outcomes.length === 1 ? 'abandon' : 'complete'](feedback, () => {});
  });
  await client.send(absent.id, message('x', { messageId: 'm', ack: 'full', expiryTimeUtc: Date.now() }));
  await feedbackIsGone(absent);
  expect(outcomes).toEqual(['m Expired', 'm Expired']);
});
