// What clients expect of any broker. Each case also runs on Mosquitto, which shows that the case is right.
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { eventually, Mosquitto, range, RawClient, unique } from '#testing';
import { useSharedHub } from '#testing/vitest';

const hub = useSharedHub();
const V5 = { protocolVersion: 5 };
const brokers = {};
let mosquitto;

beforeAll(async () => {
  mosquitto = await Mosquitto.start();
  const all = ['#', '$own/#'];
  brokers.Tidegate = { port: hub.status.ports.mqtt, ...(await hub.addClientPolicy({ publish: all, subscribe: all })) };
  brokers.Mosquitto = { port: mosquitto.port };
});
afterAll(() => mosquitto.stop());

describe.each(['Tidegate', 'Mosquitto'])('%s', (name) => {
  let root;
  let publisher;
  const at = (levels) => `${root}/${levels}`;
  const lasting = (more) => ({ clientId: `${root}-lasting`, clean: false, ...more });

  async function connect(options) {
    const { port, ...credentials } = brokers[name];
    const client = await RawClient.connect(port, { ...credentials, ...options });
    onTestFinished(() => void client.socket.destroy());
    return client;
  }

  async function subscriber(filters, options, connectOptions) {
    const client = await connect(connectOptions);
    await client.subscribe(filters, options);
    return client;
  }

  /** Gives all that the client has been sent so far. */
  async function heardBy(client) {
    await client.subscribe(at('end'));
    await publisher.publish(at('end'), 'end');
    return client.hearUntil('end');
  }

  beforeEach(async () => {
    root = unique('t');
    publisher = await connect(V5);
  });

  describe('topics', () => {
    const TOPICS = ['a', 'a/', 'a/b', 'a/b/c', 'a//c', 'ab', 'A/b', 'a/é ü'];

    test.each([
      ['a/b', ['a/b']],
      ['a/+', ['a/', 'a/b', 'a/é ü']],
      ['a/#', ['a', 'a/', 'a/b', 'a/b/c', 'a//c', 'a/é ü']],
      ['+/+/c', ['a/b/c', 'a//c']],
      ['+', ['a', 'ab']],
    ])('%s hears %j, live and retained', async (filter, expected) => {
      const live = await subscriber(at(filter));
      for (const topic of TOPICS) await publisher.publish(at(topic), topic, { retain: true });
      expect(await heardBy(live)).toEqual(expected);
      expect((await heardBy(await subscriber(at(filter)))).sort()).toEqual(expected.toSorted());
    });

    test('a wildcard at the start passes over a topic with a dollar', async () => {
      const [wide, named] = [await subscriber(`+/${root}`), await subscriber(`$own/${root}`)];
      await publisher.publish(`$own/${root}`, 'x');
      expect([await heardBy(wide), await heardBy(named)]).toEqual([[], ['x']]);
    });

    test('a publish to a wildcard ends the connection', async () => {
      const [client, listener] = [await connect(), await subscriber(at('#'))];
      client.send({ cmd: 'publish', topic: at('+'), payload: 'x', qos: 1, messageId: 1 });
      await client.closed;
      expect([client.unread, await heardBy(listener)]).toEqual([[], []]);
    });
  });

  describe('delivery', () => {
    test.each(range(9).map((n) => [Math.floor(n / 3), n % 3]))(
      'published at %i, subscribed at %i',
      async (sent, asked) => {
        const client = await connect();
        expect(await client.subscribe(at('a'), { qos: asked })).toEqual([asked]);
        await publisher.publish(at('a'), 'x', { qos: sent });
        expect(await client.hear()).toMatchObject({
          topic: at('a'),
          payload: 'x',
          qos: Math.min(sent, asked),
          dup: false,
        });
      },
    );

    test('a subscription hears nothing from before it, or from after its end', async () => {
      const client = await subscriber(at('other'));
      await publisher.publish(at('a'), 'before');
      await client.subscribe(at('a'));
      await publisher.publish(at('a'), 'during');
      expect((await client.hear()).payload).toBe('during');
      await client.unsubscribe(at('a'));
      await publisher.publish(at('a'), 'after');
      expect(await heardBy(client)).toEqual([]);
    });

    test('a client hears itself, even if it has not waited for its SUBACK', async () => {
      const client = await connect();
      client.send(
        { cmd: 'publish', topic: at('a'), payload: 'before', qos: 0 },
        { cmd: 'subscribe', messageId: 1, subscriptions: [{ topic: at('a'), qos: 0 }] },
        { cmd: 'publish', topic: at('a'), payload: 'hello', qos: 0 },
      );
      expect((await client.hear()).payload).toBe('hello');
    });

    test("one publisher's order holds across topics, retained or not", async () => {
      const client = await subscriber(at('#'));
      const packet = (n) => ({ topic: at(`${n % 7}`), payload: `${n}`, qos: 1, messageId: n + 1, retain: n % 5 === 0 });
      const sender = await connect();
      sender.send(...range(500).map((n) => ({ cmd: 'publish', ...packet(n) })));
      for (const n of range(500)) expect((await sender.next('puback')).messageId).toBe(n + 1);
      expect(await heardBy(client)).toEqual(range(500).map(String));
    });

    test('an empty payload, and a megabyte of bytes, arrive as they are', async () => {
      const client = await subscriber(at('a'));
      for (const payload of [Buffer.alloc(0), Buffer.alloc(2 ** 20, Buffer.from(range(251)))]) {
        await publisher.publish(at('a'), payload);
        expect((await client.next('publish')).payload.equals(payload)).toBe(true);
      }
    });

    test('a repeat at QoS 2 is forwarded once, also from a new connection, and its id is free afterwards', async () => {
      const client = await subscriber(at('a'));
      const packet = { cmd: 'publish', topic: at('a'), payload: 'once', qos: 2, messageId: 7 };
      const first = await connect(lasting());
      first.send(packet);
      await first.next('pubrec');
      await first.drop();
      const second = await connect(lasting());
      second.send({ ...packet, dup: true });
      await second.next('pubrec');
      second.send({ cmd: 'pubrel', messageId: 7 });
      await second.next('pubcomp');
      second.send({ ...packet, payload: 'next' });
      await second.next('pubrec');
      second.send({ cmd: 'pubrel', messageId: 7 });
      expect(await client.hearUntil('next')).toEqual(['once']);
    });

    test('MQTT 3.1 works', async () => {
      const client = await subscriber(at('a'), undefined, { protocolId: 'MQIsdp', protocolVersion: 3, clientId: root });
      await client.publish(at('a'), 'x');
      expect((await client.hear()).payload).toBe('x');
    });
  });

  describe('retained messages', () => {
    test('the last one comes at each SUBSCRIBE with the flag, and a live one comes without', async () => {
      for (const payload of ['old', 'new']) await publisher.publish(at('a'), payload, { retain: true });
      await publisher.publish(at('a'), 'passing');
      const client = await subscriber(at('a'));
      expect(await client.hear()).toMatchObject({ payload: 'new', retain: true, qos: 1 });
      await client.subscribe(at('a'), { qos: 0 });
      expect(await client.hear()).toMatchObject({ payload: 'new', retain: true, qos: 0 });
      await publisher.publish(at('a'), 'live', { retain: true });
      expect(await client.hear()).toMatchObject({ payload: 'live', retain: false });
    });

    test('an empty one deletes, and is forwarded', async () => {
      const live = await subscriber(at('a'));
      for (const payload of ['x', '']) await publisher.publish(at('a'), payload, { retain: true });
      expect([await heardBy(live), await heardBy(await subscriber(at('a')))]).toEqual([['x', ''], []]);
    });

    test('500 filters in a packet each get theirs', async () => {
      const topics = range(500).map((n) => at(`${n}`));
      publisher.send(...topics.map((topic) => ({ cmd: 'publish', topic, payload: topic, qos: 0, retain: true })));
      await publisher.publish(at('stored'), 'x');
      expect((await heardBy(await subscriber(topics))).sort()).toEqual(topics.sort());
    });

    test.each([
      [0, ['x', 'x']],
      [1, ['x']],
      [2, []],
    ])('retain handling %i gives %j for two SUBSCRIBEs', async (rh, expected) => {
      await publisher.publish(at('a'), 'x', { retain: true });
      const client = await subscriber(at('a'), { rh }, V5);
      await client.subscribe(at('a'), { rh });
      expect(await heardBy(client)).toEqual(expected);
    });
  });

  describe('wills', () => {
    const will = (more) => ({ will: { topic: at('will'), payload: 'gone', qos: 1, ...more } });

    test('one is sent when the connection breaks, and can be retained', async () => {
      const listener = await subscriber(at('will'));
      await (await connect(will({ retain: true }))).drop();
      expect((await listener.hear()).payload).toBe('gone');
      expect(await (await subscriber(at('will'))).hear()).toMatchObject({ payload: 'gone', retain: true });
    });

    test('one is sent when the keep-alive runs out', async () => {
      const listener = await subscriber(at('will'));
      await (
        await connect({ ...will(), keepalive: 1 })
      ).closed;
      expect((await listener.hear()).payload).toBe('gone');
    });

    test('none is sent after a DISCONNECT, unless that asks for it', async () => {
      const listener = await subscriber(at('will'));
      await (await connect(will({ payload: 'unwanted' }))).disconnect();
      await (await connect({ ...will(), ...V5 })).disconnect({ reasonCode: 4 });
      expect(await listener.hearUntil('gone')).toEqual([]);
    });

    test('a delayed one comes late, and not at all if the client is back before', async () => {
      const listener = await subscriber(at('will'));
      const delayed = (clientId, payload, willDelayInterval) =>
        lasting({
          ...V5,
          clientId,
          properties: { sessionExpiryInterval: 600 },
          ...will({ payload, properties: { willDelayInterval } }),
        });
      await (await connect(delayed(`${root}-back`, 'unwanted', 4))).drop();
      await connect(delayed(`${root}-back`, 'unwanted', 4));
      await (await connect(delayed(`${root}-away`, 'gone', 5))).drop();
      await publisher.publish(at('will'), 'first');
      expect(await listener.hearUntil('gone')).toEqual(['first']);
    });
  });

  describe('sessions', () => {
    test('one keeps its subscriptions and what comes at QoS 1 and 2, until a clean start', async () => {
      const first = await subscriber(at('a'), { qos: 2 }, lasting());
      expect(first.connack.sessionPresent).toBe(false);
      await first.disconnect();
      for (const qos of [0, 1, 2]) await publisher.publish(at('a'), `${qos}`, { qos });
      const second = await connect(lasting());
      expect([second.connack.sessionPresent, await heardBy(second)]).toEqual([true, ['1', '2']]);
      await second.disconnect();
      await publisher.publish(at('a'), 'dropped');
      const third = await connect(lasting({ clean: true }));
      expect([third.connack.sessionPresent, await heardBy(third)]).toEqual([false, []]);
    });

    test('what was not answered comes again under its id, and what was does not', async () => {
      const first = await subscriber(at('a'), { qos: 2 }, lasting());
      for (const qos of [1, 1, 2, 2]) await publisher.publish(at('a'), `${qos}`, { qos });
      const [open, answered, unreceived, received] = [
        await first.peek(),
        await first.peek(),
        await first.peek(),
        await first.peek(),
      ];
      first.send({ cmd: 'puback', messageId: answered.messageId }, { cmd: 'pubrec', messageId: received.messageId });
      await first.next('pubrel');
      await first.drop();
      const second = await connect(lasting());
      expect((await second.next('pubrel')).messageId).toBe(received.messageId);
      expect([await second.hear(), await second.hear()]).toMatchObject(
        [open, unreceived].map(({ messageId, qos }) => ({ messageId, qos, dup: true })),
      );
      expect(await heardBy(second)).toEqual([]);
    });

    test('a second connection under one id ends the first, and has its session', async () => {
      const listener = await subscriber(at('will'));
      const first = await subscriber(at('a'), undefined, lasting({ will: { topic: at('will'), payload: 'gone' } }));
      const second = await connect(lasting());
      await first.closed;
      await publisher.publish(at('a'), 'x');
      expect([await heardBy(second), await heardBy(listener)]).toEqual([['x'], []]);
    });

    test('one ends when its expiry has passed', async () => {
      const expiring = lasting({ ...V5, properties: { sessionExpiryInterval: 1 } });
      await (await subscriber(at('a'), undefined, expiring)).disconnect();
      await secondsPass(3);
      expect((await connect(expiring)).connack.sessionPresent).toBe(false);
    });

    /** The broker's own clock tells, by the expiry of a retained message. */
    async function secondsPass(messageExpiryInterval) {
      await publisher.publish(at('clock'), 'x', { retain: true, properties: { messageExpiryInterval } });
      const client = await connect();
      await eventually(async () => {
        await client.subscribe(at('clock'));
        expect(await heardBy(client)).toEqual([]);
      });
    }

    test('a message that expires while it waits is not sent, and another tells how long it has left', async () => {
      const options = lasting({ ...V5, properties: { sessionExpiryInterval: 600 } });
      await (await subscriber(at('a'), undefined, options)).disconnect();
      for (const messageExpiryInterval of [1, 600])
        await publisher.publish(at('a'), `${messageExpiryInterval}`, { properties: { messageExpiryInterval } });
      await secondsPass(3);
      const { payload, properties } = await (await connect(options)).hear();
      expect(payload).toBe('600');
      expect(properties.messageExpiryInterval).toBeLessThan(600);
    });
  });

  describe('MQTT 5', () => {
    test('a client with no id is given one', async () => {
      expect(publisher.connack.properties.assignedClientIdentifier).toMatch(/^auto-/);
    });

    test('properties are passed on, also with a retained message, and not to an older client', async () => {
      const properties = {
        payloadFormatIndicator: true,
        contentType: 'text/plain',
        responseTopic: 'answers/1',
        correlationData: Buffer.from([0, 255]),
        userProperties: { unit: 'K', tag: ['a', 'b'] },
      };
      const [modern, older] = [await subscriber(at('a'), undefined, V5), await subscriber(at('a'))];
      await publisher.publish(at('a'), 'x', { properties, retain: true });
      for (const client of [modern, await subscriber(at('a'), undefined, V5)])
        expect((await client.hear()).properties).toEqual(properties);
      expect((await older.hear()).payload).toBe('x');
    });

    test('overlapping subscriptions give all their identifiers, and the highest QoS', async () => {
      const client = await connect(V5);
      await client.subscribe(at('+'), { qos: 0 }, { subscriptionIdentifier: 5 });
      await client.subscribe(at('a/#'), { qos: 1 }, { subscriptionIdentifier: 300 });
      for (const topic of ['a', 'last']) await publisher.publish(at(topic), topic);
      const copies = [];
      for (let copy; (copy = await client.hear()).payload !== 'last';) copies.push(copy);
      expect(copies.flatMap(({ properties }) => properties.subscriptionIdentifier).sort()).toEqual([300, 5]);
      expect(Math.max(...copies.map(({ qos }) => qos))).toBe(1);
    });

    test.each([
      ['no local and retain as published', { nl: true, rap: true }, V5],
      ["a bridge's CONNECT", {}, { bridgeMode: true }],
    ])('with %s it does not hear itself, and the flag stays', async (_, options, connectOptions) => {
      const client = await subscriber(at('a'), options, { ...connectOptions, clientId: root });
      await client.publish(at('a'), 'own');
      await publisher.publish(at('a'), 'other', { retain: true });
      expect(await client.hear()).toMatchObject({ payload: 'other', retain: true });
    });

    test('no more are in flight than the client takes', async () => {
      const client = await subscriber(at('a'), undefined, { ...V5, properties: { receiveMaximum: 2 } });
      const witness = await subscriber(at('a'));
      for (const n of range(3)) await publisher.publish(at('a'), `${n}`);
      await witness.hearUntil('2');
      const [first] = [await client.peek(), await client.peek()];
      await client.subscribe(at('other'));
      expect(client.unread).toEqual([]);
      client.send({ cmd: 'puback', messageId: first.messageId });
      expect((await client.peek()).payload).toBe('2');
    });

    test('a message that is too large for a client is left out', async () => {
      const client = await subscriber(at('a'), undefined, { ...V5, properties: { maximumPacketSize: 200 } });
      for (const payload of ['x'.repeat(200), 'small']) await publisher.publish(at('a'), payload);
      expect(await heardBy(client)).toEqual(['small']);
    });
  });

  describe('shared subscriptions', () => {
    test('one member gets each message, and each group gets all', async () => {
      const members = [];
      for (const group of ['one', 'one', 'other']) members.push(await subscriber(`$share/${group}/${at('a')}`));
      for (const n of range(20)) await publisher.publish(at('a'), `${n}`);
      const heard = (clients) =>
        clients.flatMap(({ unread }) => unread.map(({ payload }) => Number(payload))).sort((a, b) => a - b);
      await eventually(() =>
        expect([heard(members.slice(0, 2)), heard(members.slice(2))]).toEqual([range(20), range(20)]),
      );
    });

    test('a group waits for a member with a session, and forgets when it has none', async () => {
      const filter = `$share/one/${at('a')}`;
      await (await subscriber(filter, undefined, lasting())).disconnect();
      await publisher.publish(at('a'), 'kept');
      const back = await connect(lasting());
      expect((await back.hear()).payload).toBe('kept');
      await back.unsubscribe(filter);
      await publisher.publish(at('a'), 'dropped');
      const next = await subscriber(filter);
      await publisher.publish(at('a'), 'new');
      expect(await next.hearUntil('new')).toEqual([]);
    });
  });
});
