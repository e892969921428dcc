// What Azure's back-end clients for .NET and Java send, and the checks that they make of the answers.
import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import { describe, expect, onTestFinished, test } from 'vitest';
import { eventually, unique } from '#testing';
import { useSharedHub } from '#testing/vitest';
import { addPolicy, PlainClient } from './amqp-clients.js';

const hub = useSharedHub();
const [SETTLED, SECOND] = [1, 1];

function connect(options) {
  const client = new PlainClient(hub, options);
  onTestFinished(() => client.socket.destroy());
  return client;
}

describe('the Event Hubs clients for .NET', () => {
  const connectOverCbs = () => connect({ sasl_mechanisms: { MSSBCBS: { start: (done) => done() } } });

  /** The resource is a URI in lower case, which is then encoded once more. The key is used as text. */
  function tokenFor(path, { name, primaryKey }) {
    const resource = encodeURIComponent(`amqps://localhost/${encodeURI(path)}`.toLowerCase());
    const expiry = Math.floor(Date.now() / 1000) + 1800;
    const signature = createHmac('sha256', primaryKey).update(`${resource}\n${expiry}`).digest('base64');
    return `SharedAccessSignature sr=${resource}&sig=${encodeURIComponent(signature)}&se=${expiry}&skn=${name}`;
  }

  const put = (client, path, token) =>
    client.request('$cbs', { operation: 'put-token', name: `amqps://localhost/${encodeURI(path)}` }, token);

  test('describe, fill and read a stream whose name has capitals, also after its policy has changed', async () => {
    const [name, group, client] = [unique('Readings'), unique('Archive'), connectOverCbs()];
    await hub.post('/api/streams', { name, partitions: 1 });
    await hub.post('/api/consumer-groups', { name: group, stream: name });
    const policy = await addPolicy(hub, 'ServiceConnect', 'DataWrite');
    const [token, partition] = [tokenFor(name, policy), `${name}/ConsumerGroups/${group}/Partitions/0`];
    const question = { operation: 'READ', type: 'com.microsoft:eventhub', name, security_token: token };
    expect(await client.request('$management', question)).toBe(200);
    expect(await put(client, partition, token)).toBe(200);
    expect(await put(connectOverCbs(), partition, tokenFor(partition, policy))).toBe(200);

    const { messages, ended } = await client.receive(`/${partition}`);
    client.connection.open_sender(`/${name}`).send({ body: 'first' });
    await eventually(() => expect(messages).toHaveLength(1));
    await hub.call('PUT', `/api/policies/${policy.name}`, { permissions: ['DataWrite'] });
    // The token still covers the stream, or the reason would be another.
    expect((await ended).description).toMatch(/lacks the permission/);
  });

  test('read a definition whose name must be encoded', async () => {
    const [name, client] = [unique('Öl Stand'), connectOverCbs()];
    await hub.define([{ name: 'v', dataType: 'Long' }], { name });
    const partition = `${name}/ConsumerGroups/$Default/Partitions/0`;
    expect(await put(client, partition, tokenFor(name, await addPolicy(hub, 'DataRead')))).toBe(200);
    expect((await client.receive(`/${encodeURI(partition)}`)).refusal).toBeUndefined();
  });

  test('never open one stream with the token of another that differs only in letter case', async () => {
    const [name, policy, client] = [unique('Twin'), await addPolicy(hub, 'ServiceConnect'), connectOverCbs()];
    for (const each of [name, name.toLowerCase()]) await hub.post('/api/streams', { name: each, partitions: 1 });
    expect(await put(client, name, tokenFor(name, policy))).toBe(401);
    expect(await put(client, name.toLowerCase(), tokenFor(name, policy))).toBe(200);
    expect((await client.read(name)).refusal.condition).toBe('amqp:unauthorized-access');
  });

  test('are left to send their requests settled', async () => {
    const sender = connectOverCbs().connection.open_sender({ target: '$cbs', snd_settle_mode: SETTLED });
    await once(sender, 'sender_open');
    expect(sender.snd_settle_mode).toBe(SETTLED);
  });
});

async function serviceConnection() {
  const client = connect();
  await client.putToken(await addPolicy(hub, 'ServiceConnect'));
  return client;
}

/** As Java's SDK sends it by default: it asks for feedback, and has no message id. */
async function sendCommand({ connection }, { id }) {
  const sender = connection.open_sender('/messages/devicebound');
  sender.send({
    to: `/devices/${id}/messages/devicebound`,
    application_properties: { 'iothub-ack': 'full' },
    body: 'ON',
  });
  await once(sender, 'accepted', { signal: AbortSignal.timeout(10_000) });
}

test("the feedback receiver for .NET reads, abandons and completes the feedback on Java's default command", async () => {
  const [device, client] = [await (await hub.connectedDevice()).listen(), await serviceConnection()];
  const options = { rcv_settle_mode: SECOND, autoaccept: false };
  const { link } = await client.receive('amqps://localhost:5671/messages/serviceBound/feedback', options);
  expect(link.rcv_settle_mode).toBe(SECOND);
  const own = [];
  link.on('message', ({ message, delivery }) => {
    const isOwn = String(message.body.content).includes(device.id);
    const isAbandoned = isOwn && own.push({ message, delivery }) === 1;
    delivery[isAbandoned ? 'release' : 'accept']();
  });
  await sendCommand(client, device);
  await eventually(() => expect(own.map(({ delivery }) => delivery.remote_settled)).toEqual([true, true]), 20);

  const [{ messageId }] = await device.commands();
  for (const { message, delivery } of own) {
    expect(delivery.tag).toHaveLength(16);
    expect(delivery.remote_state.constructor.composite_type).toBe('accepted');
    expect(message.message_annotations['iothub-enqueuedtime']).toBeInstanceOf(Date);
    expect(JSON.parse(message.body.content)).toContainEqual(expect.objectContaining({ originalMessageId: messageId }));
  }
});

test("Java's service SDK patches a twin with a POST", async () => {
  const route = `/twins/${(await hub.addDevice()).id}?api-version=2021-04-12`;
  const patch = (tags, override) => hub.request('POST', route, { tags }, { 'x-http-method-override': override });
  await patch({ a: 1 }, 'PATCH');
  expect((await patch({ b: 2 }, 'PATCH')).json.tags).toEqual({ a: 1, b: 2 });
  expect((await patch({}, 'PUT')).status).toBe(404);
});
