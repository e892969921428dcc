import {
  earliestEventPosition,
  EventHubConsumerClient,
  EventHubProducerClient,
  latestEventPosition,
} from '@azure/event-hubs';
import kafkajs from 'kafkajs';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { partitionForKey } from '#platform/kafka';
import { eventually, range, typed, unique } from '#testing';
import { useSharedHub } from '#testing/vitest';
import { addPolicy, eventHubsString, trustHub } from './amqp-clients.js';

const hub = useSharedHub();
const NO_RETRIES = { retryOptions: { maxRetries: 0 } };
let service;
beforeAll(async () => {
  service = await addPolicy(hub, 'ServiceConnect', 'DataWrite');
  return trustHub(hub);
});

function closedAfterwards(client) {
  onTestFinished(() => client.close());
  return client;
}
const consumer = (stream, { policy = service, group = '$Default' } = {}) =>
  closedAfterwards(new EventHubConsumerClient(group, eventHubsString(hub, policy, stream), NO_RETRIES));
const producer = (stream, policy = service) =>
  closedAfterwards(new EventHubProducerClient(eventHubsString(hub, policy, stream), NO_RETRIES));
const post = (stream, bodies) => hub.post(`/api/streams/${stream}/events`, bodies);

function subscribe(client, startPosition, { partition = '0', ...options } = {}) {
  const seen = { events: [], errors: [], context: undefined };
  const handlers = {
    async processEvents(events, context) {
      seen.events.push(...events);
      seen.context = context;
    },
    processError: async (error) => void seen.errors.push(error),
  };
  client.subscribe(partition, handlers, { startPosition, maxBatchSize: 100, maxWaitTimeInSeconds: 0.05, ...options });
  return seen;
}
const bodiesOf = ({ events }) => events.map(({ body }) => body);
const reaches = (seen, bodies) => eventually(() => expect(bodiesOf(seen)).toEqual(bodies), 20);
const fails = (seen, error) => eventually(() => expect(seen.errors[0]).toMatchObject(error), 20);

describe('reading', () => {
  test("a device's event has IoT Hub's annotations and properties", async () => {
    const device = await hub.connectedDevice();
    const client = consumer('telemetry');
    const partition = String(partitionForKey(Buffer.from(device.id), (await client.getPartitionIds()).length));
    const { lastEnqueuedSequenceNumber: last } = await client.getPartitionProperties(partition);
    await device.send(
      { Data: 31 },
      '%24.mid=m1&%24.cid=c1&%24.ct=application%2Fjson&%24.ce=utf-8&%24.sub=pump&level=hot',
    );
    const seen = subscribe(client, { sequenceNumber: last }, { partition });
    await reaches(seen, [{ Data: 31 }]);
    const [event] = seen.events;
    expect(event).toMatchObject({
      sequenceNumber: last + 1,
      offset: String(last + 1),
      messageId: 'm1',
      correlationId: 'c1',
    });
    expect(event.properties).toEqual({ level: 'hot' });
    expect(event.systemProperties).toMatchObject({
      'iothub-connection-device-id': device.id,
      'iothub-connection-auth-generation-id': expect.any(String),
      'iothub-connection-auth-method': '{"scope":"device","type":"sas","issuer":"iothub"}',
      'iothub-enqueuedtime': event.enqueuedTimeUtc.getTime(),
      'iothub-message-source': 'Telemetry',
      'dt-subject': 'pump',
      contentType: 'application/json',
      contentEncoding: 'utf-8',
    });
  });

  test('a reader starts at an offset, a sequence number or a time, inclusive or not, or at either end', async () => {
    const stream = await hub.addStream({ partitions: 1 });
    for (const n of range(3)) await post(stream, { n });
    const all = subscribe(consumer(stream), earliestEventPosition);
    await reaches(all, [{ n: 0 }, { n: 1 }, { n: 2 }]);
    const cases = [
      [{ offset: '0' }, [1, 2]],
      [{ offset: '1', isInclusive: true }, [1, 2]],
      [{ sequenceNumber: 1 }, [2]],
      [{ sequenceNumber: 0, isInclusive: true }, [0, 1, 2]],
      [{ enqueuedOn: all.events[0].enqueuedTimeUtc }, [1, 2]],
    ];
    await Promise.all(
      cases.map(([from, ns]) =>
        reaches(
          subscribe(consumer(stream), from),
          ns.map((n) => ({ n })),
        ),
      ),
    );

    const latest = subscribe(consumer(stream), latestEventPosition);
    await eventually(async () => {
      await post(stream, { n: 'new' });
      expect(bodiesOf(latest)[0]).toEqual({ n: 'new' });
    }, 20);
  });

  test("a partition's properties and the runtime metrics name its last event", async () => {
    const stream = await hub.addStream({ partitions: 1 });
    const client = consumer(stream);
    expect(await client.getPartitionProperties('0')).toMatchObject({ isEmpty: true, lastEnqueuedSequenceNumber: -1 });
    await post(
      stream,
      range(3).map((n) => ({ n })),
    );
    const seen = subscribe(client, earliestEventPosition, { trackLastEnqueuedEventProperties: true });
    await eventually(() => expect(seen.events).toHaveLength(3));
    const time = seen.events[2].enqueuedTimeUtc;
    expect(seen.context.lastEnqueuedEventProperties).toMatchObject({
      sequenceNumber: 2,
      offset: '2',
      enqueuedOn: time,
    });
    expect(await client.getPartitionProperties('0')).toMatchObject({
      isEmpty: false,
      beginningSequenceNumber: 0,
      lastEnqueuedOffset: '2',
      lastEnqueuedOnUtc: time,
    });
  });

  test('what retention has removed is an error, except from the earliest', async () => {
    const stream = await hub.addStream({ partitions: 1 });
    await post(
      stream,
      range(4).map((n) => ({ n })),
    );
    const admin = new kafkajs.Kafka({ ...hub.kafka.options, logLevel: kafkajs.logLevel.NOTHING }).admin();
    await admin.connect();
    const topic = `tidegate.${stream}`;
    await admin.fetchTopicOffsets(topic);
    await admin.deleteTopicRecords({ topic, partitions: [{ partition: 0, offset: '3' }] });
    await admin.disconnect();
    const from = (position) => subscribe(consumer(stream), position);
    const outOfRange = (words) => ({ code: 'ArgumentOutOfRangeError', message: expect.stringContaining(words) });
    await Promise.all([
      fails(from({ offset: '0' }), outOfRange('from offset 1 to 2')),
      fails(from({ offset: '9' }), outOfRange('beyond the end')),
      fails(from({ enqueuedOn: new Date('2001-01-01') }), outOfRange('may have removed')),
      reaches(from({ offset: '2' }), [{ n: 3 }]),
      reaches(from(earliestEventPosition), [{ n: 3 }]),
    ]);
  });

  test('a group must have been made for readers of that stream', async () => {
    const [stream, other, group] = [await hub.addStream({ partitions: 1 }), await hub.addStream(), unique('group')];
    await hub.post('/api/consumer-groups', { name: group, stream });
    const processor = await hub.addProcessor('export default { processEvents() {} }', { stream });
    await post(stream, { n: 1 });
    const from = (stream, group) => subscribe(consumer(stream, { group }), earliestEventPosition);
    const notFound = { code: 'MessagingEntityNotFoundError' };
    await Promise.all([
      reaches(from(stream, group), [{ n: 1 }]),
      fails(from(other, group), notFound),
      fails(from(stream, processor), notFound),
      fails(from(stream, 'never-made'), notFound),
      expect(consumer('never_made').getPartitionIds()).rejects.toMatchObject(notFound),
    ]);
  });

  test("a stream needs ServiceConnect, and a definition's DataRead", async () => {
    const { name } = (await hub.define([typed('Level Integer')])).view;
    await hub.post(`/api/events/${name}?partitionKey=k`, { Level: 4 });
    const policy = await addPolicy(hub, 'DataRead');
    const partition = String(
      partitionForKey(Buffer.from('k'), (await consumer(name, { policy }).getPartitionIds()).length),
    );
    const lacks = (permission) => ({ code: 'UnauthorizedError', message: expect.stringContaining(permission) });
    await Promise.all([
      reaches(subscribe(consumer(name, { policy }), earliestEventPosition, { partition }), [{ Level: 4 }]),
      fails(subscribe(consumer(name), earliestEventPosition), lacks('DataRead')),
      fails(subscribe(consumer('telemetry', { policy }), earliestEventPosition), lacks('ServiceConnect')),
    ]);
  });

  test('a processor client loses its partition to a second, which goes on from the checkpoint', async () => {
    const stream = await hub.addStream({ partitions: 1 });
    const checkpoints = [];
    const start = () => {
      // Each believes that the partition is free, as a host does that has taken the other for dead.
      const store = {
        listOwnership: async () => [],
        claimOwnership: async (claims) => claims,
        listCheckpoints: async () => checkpoints.slice(-1),
        updateCheckpoint: async (checkpoint) => void checkpoints.push(checkpoint),
      };
      const client = closedAfterwards(
        new EventHubConsumerClient('$Default', eventHubsString(hub, service, stream), store),
      );
      const seen = { events: [], closedFor: undefined };
      const handlers = {
        async processEvents(events, context) {
          if (events.length > 0) await context.updateCheckpoint(events.at(-1));
          seen.events.push(...events);
        },
        processError: async () => {},
        processClose: async (reason) => void (seen.closedFor ??= reason),
      };
      client.subscribe(handlers, { startPosition: earliestEventPosition });
      return seen;
    };
    await post(stream, { n: 0 });
    const first = start();
    await reaches(first, [{ n: 0 }]);
    const second = start();
    await eventually(() => expect(first.closedFor).toBe('OwnershipLost'));
    await post(stream, { n: 1 });
    await reaches(second, [{ n: 1 }]);
  });
});

describe('producing', () => {
  const stored = (stream) => hub.get(`/api/streams/${stream}/events?from=earliest`);

  test('events are stored by the time they are accepted, where their key or partition id puts them', async () => {
    const stream = await hub.addStream();
    const client = producer(stream, await addPolicy(hub, 'DataWrite'));
    const batch = await client.createBatch({ partitionKey: 'oven' });
    for (const n of range(3)) batch.tryAdd({ body: { n } });
    await client.sendBatch(batch);
    const keyed = partitionForKey(Buffer.from('oven'), 4);
    const chosen = (keyed + 1) % 4;
    await client.sendBatch([{ body: Buffer.from('chosen') }], { partitionId: String(chosen) });
    const events = await stored(stream);
    const bodiesIn = (wanted) => events.filter(({ partition }) => partition === wanted).map(({ body }) => body);
    expect([bodiesIn(keyed), bodiesIn(chosen)]).toEqual([[{ n: 0 }, { n: 1 }, { n: 2 }], ['chosen']]);
  });

  test("a sender's properties come back, and never as the hub's word", async () => {
    const stream = await hub.addStream({ partitions: 1 });
    const body = Buffer.alloc(200_000, 0xff);
    const properties = { level: 'hot', count: 3, 'iothub-connection-device-id': 'boiler', 'tidegate-policy': 'root' };
    await producer(stream).sendBatch([{ body, properties, messageId: 'm1' }], { partitionKey: 'oven' });
    const seen = subscribe(consumer(stream), earliestEventPosition);
    const event = await eventually(() => seen.events[0] ?? expect.fail());
    expect(body.equals(event.body)).toBe(true);
    expect(event).toMatchObject({ messageId: 'm1', partitionKey: 'oven' });
    expect(event.systemProperties).toEqual({ messageId: 'm1', 'tidegate-policy': service.name });
    expect(event.properties).toEqual({
      level: 'hot',
      count: '3',
      'iothub-app-iothub-connection-device-id': 'boiler',
      'iothub-app-tidegate-policy': 'root',
    });
  });

  test('a refusal says why', async () => {
    const [stream, { view }] = [await hub.addStream(), await hub.define([typed('Level Integer')])];
    const send = (client, body = 'x') => expect(client.sendBatch([{ body }])).rejects;
    await send(producer('telemetry')).toThrow('Only devices write to telemetry');
    await send(producer(view.name)).toThrow('is a definition');
    await send(producer(stream, await addPolicy(hub, 'ServiceConnect'))).toThrow('lacks the permission DataWrite');
    await send(producer(stream), Buffer.alloc(300_000)).toMatchObject({ code: 'MessageTooLargeError' });
    expect(await stored(stream)).toEqual([]);
  });
});
