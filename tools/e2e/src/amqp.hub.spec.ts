import { once } from 'node:events';
import tls from 'node:tls';
import rhea from 'rhea';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { eventually, querySql, range, unique } from '#testing';
import { useSharedHub } from '#testing/vitest';
import { addPolicy, PlainClient } from './amqp-clients.js';

const hub = useSharedHub();
const UNAUTHORIZED = { condition: 'amqp:unauthorized-access' };
const STOLEN = { condition: 'amqp:link:stolen' };
let service, idler;
beforeAll(async () => {
  service = await addPolicy(hub, 'ServiceConnect', 'DataWrite');
  // Its time runs out while the other tests run.
  idler = new PlainClient(hub);
});

function connect(options?) {
  const client = new PlainClient(hub, options);
  onTestFinished(() => void client.socket.destroy());
  return client;
}
async function signedIn(policy = service, token?) {
  const client = connect();
  expect(await client.putToken(policy, token)).toBe(200);
  return client;
}
const addStream = () => hub.addStream({ partitions: 1 });
const post = (stream, bodies) => hub.post(`/api/streams/${stream}/events`, bodies);
const hasCount = ({ messages }, count) => eventually(() => expect(messages.length).toBe(count), 20);

describe('tokens', () => {
  test('nothing is served without one', async () => {
    const client = connect({ username: 'anonymous' });
    expect(await client.putToken({ ...service, primaryKey: btoa('a key of no policy') })).toBe(401);
    expect(await client.putToken(service, { seconds: -5 })).toBe(401);
    expect(
      await client.request('$management', { operation: 'READ', type: 'com.microsoft:eventhub', name: 'telemetry' }),
    ).toBe(401);
    for (const stream of ['telemetry', 'never_made'])
      expect((await client.read(stream)).refusal).toMatchObject(UNAUTHORIZED);
    expect((await client.receive('/messages/serviceBound/feedback')).refusal).toMatchObject(UNAUTHORIZED);
  });

  test("one stream's opens no other", async () => {
    const stream = await addStream();
    const client = await signedIn(service, { resource: `sb://localhost/${stream}` });
    expect((await client.read(stream)).refusal).toBeUndefined();
    expect((await client.read('telemetry')).refusal).toMatchObject(UNAUTHORIZED);
  });

  test('a link ends when its token runs out, unless that was renewed', async () => {
    const stream = await addStream();
    const renewing = await signedIn(service, { seconds: 2 });
    const kept = await renewing.read(stream);
    await renewing.putToken(service);
    const lapsing = await (await signedIn(service, { seconds: 2 })).read(stream);
    expect(lapsing.refusal).toBeUndefined();
    expect(await lapsing.ended).toMatchObject(UNAUTHORIZED);
    await post(stream, {});
    await hasCount(kept, 1);
  });

  test('a link ends with its policy or its key, and outlives a change of the other key', async () => {
    const [stream, doomed, rotated] = [
      await addStream(),
      await addPolicy(hub, 'ServiceConnect'),
      await addPolicy(hub, 'ServiceConnect'),
    ];
    const read = async (policy) => (await signedIn(policy)).read(stream);
    const [deleted, primary, secondary] = await Promise.all(
      [doomed, rotated, { ...rotated, primaryKey: rotated.secondaryKey }].map(read),
    );
    await hub.call('DELETE', `/api/policies/${doomed.name}`);
    await hub.post(`/api/policies/${rotated.name}/rotate`, { key: 'primary' });
    expect(await Promise.all([deleted.ended, primary.ended])).toMatchObject([UNAUTHORIZED, UNAUTHORIZED]);
    await post(stream, {});
    await hasCount(secondary, 1);
  });
});

describe('readers', () => {
  const epoch = (level) => ({ properties: { 'com.microsoft:epoch': rhea.types.wrap_long(level) } });

  test('an epoch evicts those up to its own on every replica, and holds lower ones off while it lasts', async () => {
    const stream = await addStream();
    // The replicas take connections in turn.
    const read = async (options?) => (await signedIn()).read(stream, options);
    const shared = [await read(), await read()];
    const first = await read(epoch(1));
    expect(await Promise.all(shared.map(({ ended }) => ended))).toMatchObject([STOLEN, STOLEN]);
    const second = await read(epoch(1));
    expect(await first.ended).toMatchObject(STOLEN);
    expect([(await read(epoch(0))).refusal, (await read()).refusal]).toMatchObject([STOLEN, STOLEN]);
    await post(stream, {});
    await hasCount(second, 1);
    second.link.close();
    await eventually(async () => expect((await read()).refusal).toBeUndefined());
  });

  test('the epoch of a gateway that died holds nobody off', async () => {
    const stream = await addStream();
    await querySql(
      hub.status.databaseUrl,
      `INSERT INTO partition_owners VALUES ('${stream}', '$default', 0, 9, gen_random_uuid(), 'gone')`,
    );
    for (const options of [{}, epoch(0)])
      expect((await (await signedIn()).read(stream, options)).refusal).toBeUndefined();
  });

  test('a link gets as many events as it has credit for, and holds up no other', async () => {
    const [stream, client] = [await addStream(), await signedIn()];
    await post(
      stream,
      range(5000).map((n) => ({ n })),
    );
    const slow = await client.read(stream, { credit_window: 0 });
    slow.link.add_credit(7);
    await hasCount(await client.read(stream), 5000);
    await hasCount(slow, 7);
    slow.link.add_credit(4_000_000_000);
    await hasCount(slow, 5000);
    expect(slow.messages.map(({ body }) => JSON.parse(body.content).n)).toEqual(range(5000));
    slow.link.drain_credit();
    await once(slow.link, 'receiver_drained');
  });

  test('a link ends when its group is deleted, and those of other groups go on', async () => {
    const [stream, doomed, kept] = [await addStream(), unique('group'), unique('group')];
    for (const name of [doomed, kept]) await hub.post('/api/consumer-groups', { name, stream });
    const client = await signedIn();
    const [ending, going] = [await client.read(stream, { group: doomed }), await client.read(stream, { group: kept })];
    expect(ending.refusal).toBeUndefined();
    await hub.call('DELETE', `/api/consumer-groups/${doomed}`);
    expect(await ending.ended).toMatchObject({ condition: 'amqp:not-found' });
    await post(stream, {});
    await hasCount(going, 1);
    await hub.call('DELETE', `/api/consumer-groups/${kept}`);
  });

  test('a link ends when its stream is deleted', async () => {
    const stream = await addStream();
    const { ended } = await (await signedIn()).read(stream);
    await hub.call('DELETE', `/api/streams/${stream}`);
    expect(await ended).toMatchObject({ condition: 'amqp:not-found' });
  });
});

describe('a peer that misbehaves', () => {
  const frame = (hex) => {
    const body = Buffer.from(hex.replaceAll(' ', ''), 'hex');
    return Buffer.concat([Buffer.from([0, 0, 0, body.length + 8, 2, 0, 0, 0]), body]);
  };

  test.each([
    ['a frame of 1 GB', Buffer.from('4000000002000000', 'hex'), 'amqp:connection:framing-error'],
    ['four billion nulls', frame('005313 f0 00000005 ffffffff 40'), 'amqp:decode-error'],
    ['a disposition of every delivery', frame('005315 c0 08 03 41 43 70ffffffff'), 'amqp:decode-error'],
    ['an unknown performative', frame('00537f 45'), 'amqp:decode-error'],
    ['an unknown outcome', frame('005315 c0 09 05 41 43 40 41 00537f 45'), 'amqp:decode-error'],
    ['an unknown terminus', frame('005312 c0 0d 06 a10178 5209 41 40 40 00537f 45'), 'amqp:decode-error'],
    ['a second protocol header', Buffer.from('AMQP\0\x01\0\0'), 'amqp:decode-error'],
    ['half a value', frame('005312 c0 20 05 a1'), 'amqp:decode-error'],
  ])('is closed for %s', async (_, bytes, condition) => {
    const client = await signedIn();
    client.socket.write(bytes);
    expect(await client.closed).toMatchObject({ condition });
  });

  test('is closed for another protocol, tiny frames, or too many links, sessions or bytes', async () => {
    const http = tls.connect({ host: 'localhost', port: hub.status.ports.amqps, ca: hub.ca }).resume();
    http.write('GET / HTTP/1.1\r\n\r\n');
    await once(http, 'close');
    expect(await connect({ max_frame_size: 40 }).closed).toMatchObject({ condition: 'amqp:connection:framing-error' });

    for (const add of [
      (connection) => connection.open_receiver('$cbs'),
      (connection) => connection.create_session().begin(),
    ]) {
      const client = await signedIn();
      range(300).forEach(() => add(client.connection));
      expect(await client.closed).toMatchObject({ condition: 'amqp:resource-limit-exceeded' });
    }
    const stranger = connect();
    await once(stranger.connection, 'connection_open');
    stranger.connection.open_sender('$cbs').send({ body: 'x'.repeat(100_000) });
    expect(await stranger.closed).toMatchObject({ ...UNAUTHORIZED, description: expect.stringContaining('bytes') });
  });

  test('has a bad message rejected, and those beside it stored', async () => {
    const stream = await addStream();
    const sender = (await signedIn()).connection.open_sender(stream);
    const outcomes = [];
    sender.on(
      'settled',
      ({ delivery }) => (outcomes[Number(delivery.tag)] = delivery.remote_state.error?.condition ?? 'accepted'),
    );
    sender.send({ body: 'first' });
    sender.send(Buffer.from(`\xa1\x2c${service.primaryKey}`, 'latin1'), undefined, 0);
    sender.send({ body: 'x'.repeat(300_000) });
    sender.send({ body: 'last' });
    await eventually(
      () => expect(outcomes).toEqual(['accepted', 'amqp:decode-error', 'amqp:link:message-size-exceeded', 'accepted']),
      20,
    );
    expect(await hub.bodies(stream)).toEqual(['first', 'last']);
  });

  test('is closed when it puts no token in time', async () => {
    expect(await idler.closed).toMatchObject({ ...UNAUTHORIZED, description: expect.stringContaining('within 5 s') });
  });

  test('has ended no gateway, and brought no secret into the log', async () => {
    const before = hub.pids('service-gateway');
    expect((await hub.ready()).pids('service-gateway')).toEqual(before);
    expect(hub.output).not.toContain(service.primaryKey);
    expect(hub.output).not.toMatch(/unrecognised outcome|Unknown terminus|message section/);
    expect(hub.output).not.toContain('SharedAccessSignature sr=');
  });
});
