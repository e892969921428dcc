import { once } from 'node:events';
import net from 'node:net';
import kafkajs from 'kafkajs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { decodeHeaders, encodeHeaders } from '#core/events';
import { eventually, range, run, unique } from '#testing';
import { useSharedHub } from '#testing/vitest';
import { EventLog } from './event-log.js';
import { partitionForKey } from './partitioner.js';

const hub = useSharedHub();
const silent = { debug() {}, info() {}, warn() {}, error() {} };
const record = (body, key = 'k') => ({
  key: Buffer.from(key),
  body: Buffer.from(String(body)),
  headers: encodeHeaders([['h', 'é']]),
});
const bodies = (records) => records.map(({ body }) => body.toString());

function closing(resource, method = 'close') {
  onTestFinished(() => resource[method]());
  return resource;
}

async function setUp(partitions = 1) {
  const log = closing(new EventLog(hub.kafka.options, silent));
  const stream = unique('log');
  await log.createStream({ name: stream, partitions, retentionDays: 1 });
  const kafka = new kafkajs.Kafka({ ...hub.kafka.options, logLevel: 0 });
  const read = async (count, positions = [{ stream, partition: 0, offset: 0 }]) => {
    const [reader, records] = [closing(log.reader(positions)), []];
    while (records.length < count) for (const slice of await reader.read()) records.push(...slice.records);
    return records;
  };
  return { log, stream, topic: `tidegate.${stream}`, kafka, read };
}

async function connected(client) {
  await client.connect();
  return closing(client, 'disconnect');
}

test('kcat reads what we write, in order and with append time', async () => {
  const { log, stream, topic } = await setUp();
  const writer = closing(log.writer(stream));
  await Promise.all(range(20_000).map((index) => writer.append(0, record(`${index} ${'x'.repeat(100)}`))));
  const { stdout } = await run('kcat', [
    ...hub.kafka.kcatArgs,
    '-C',
    '-e',
    '-q',
    '-J',
    '-X',
    'check.crcs=true',
    '-t',
    topic,
  ]);
  const seen = stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(seen.map(({ payload }) => parseInt(payload))).toEqual(range(20_000));
  expect(seen[0]).toMatchObject({ key: 'k', headers: ['h', 'é'], tstype: 'logappend' });
});

test('we read what kcat and kafkajs write: plain, gzipped and in a transaction', async () => {
  const { topic, kafka, read, stream } = await setUp();
  await run('kcat', [...hub.kafka.kcatArgs, '-P', '-t', topic, '-H', 'from=kcat'], { input: 'a\nb\n' });
  const producer = await connected(
    kafka.producer({ transactionalId: stream, createPartitioner: kafkajs.Partitioners.DefaultPartitioner }),
  );
  for (const value of ['c', 'd']) {
    const transaction = await producer.transaction();
    await transaction.send({ topic, compression: kafkajs.CompressionTypes.GZIP, messages: [{ value }] });
    await transaction.commit();
  }
  const records = await read(4);
  expect(records.map(({ offset, body }) => `${offset}${body}`)).toEqual(['0a', '1b', '2c', '4d']);
  expect(decodeHeaders(records[0].headers)).toEqual([['from', 'kcat']]);
  expect(bodies(await read(3, [{ stream, partition: 0, offset: 1 }]))).toEqual(['b', 'c', 'd']);
});

test("keys go where Kafka's standard partitioner puts them, and one reader follows several partitions", async () => {
  const { topic, stream, read } = await setUp(5);
  const input = range(50)
    .map((index) => `device-${index}:x\n`)
    .join('');
  await run('kcat', [...hub.kafka.kcatArgs, '-P', '-K:', '-X', 'partitioner=murmur2', '-t', topic], { input });
  const records = await read(
    50,
    range(5).map((partition) => ({ stream, partition, offset: 0 })),
  );
  expect(records.map(({ key }) => partitionForKey(key, 5))).toEqual(records.map(({ partition }) => partition));
});

test('a batch whose reply is lost is sent again, and stored once', async () => {
  const { log, stream, read } = await setUp();
  const writer = closing(log.writer(stream));
  await writer.append(0, record('first'));

  // Cuts the connection at the moment that the broker's answer to the next request arrives.
  let cuts = 0;
  const emit = net.Socket.prototype.emit;
  const port = Number(hub.kafka.options.brokers[0].split(':')[1]);
  const spy = vi.spyOn(net.Socket.prototype, 'emit').mockImplementation(function (event, ...rest) {
    if (event !== 'data' || this.remotePort !== port || cuts > 0) return emit.call(this, event, ...rest);
    cuts++;
    return Boolean(this.destroy(new Error('cut')));
  });
  await writer.append(0, record('second')).finally(() => spy.mockRestore());
  await writer.append(0, record('third'));

  expect(cuts).toBe(1);
  expect(await log.offsetsAt(stream, 'latest')).toEqual([3]);
  expect(bodies(await read(3))).toEqual(['first', 'second', 'third']);
});

test('a writer goes on after it has had to give records up', async () => {
  const { log, stream, read } = await setUp();
  const writer = closing(log.writer(stream));
  await writer.append(0, record('before'));
  await expect(writer.append(0, record('x'.repeat(17 * 2 ** 20)))).rejects.toThrow(/Kafka refused the events/);
  await writer.append(0, record('after'));
  expect(bodies(await read(2))).toEqual(['before', 'after']);
  await expect(writer.flush()).resolves.toBeUndefined();
});

test('offsets outside the log are reported as gaps', async () => {
  const { log, stream, topic, kafka } = await setUp();
  const writer = closing(log.writer(stream));
  await Promise.all(range(10).map((index) => writer.append(0, record(index))));
  const admin = await connected(kafka.admin());
  await admin.fetchTopicOffsets(topic);
  await admin.deleteTopicRecords({ topic, partitions: [{ partition: 0, offset: '4' }] });
  for (const offset of [1, 99]) {
    const reader = closing(log.reader([{ stream, partition: 0, offset }]));
    expect(await reader.read()).toMatchObject([{ records: [], gap: { offset, resumedAt: 4, logEnd: 10 } }]);
    expect((await reader.read())[0].records[0].offset).toBe(4);
  }
});

test('a time gives the first event at or after it, or else the end', async () => {
  const { log, stream, read } = await setUp();
  const writer = closing(log.writer(stream));
  await writer.append(0, record('old'));
  const [{ arrivalMs }] = await read(1);
  await eventually(() => expect(Date.now()).toBeGreaterThan(arrivalMs + 1));
  await writer.append(0, record('new'));
  const at = async (ms) => (await log.offsetsAt(stream, new Date(ms)))[0];
  expect([await at(0), await at(arrivalMs), await at(arrivalMs + 1), await at(arrivalMs + 1e9)]).toEqual([0, 0, 1, 2]);
});

test('a topic with one replica flushes every batch', async () => {
  const { topic, kafka } = await setUp();
  const admin = await connected(kafka.admin());
  const { resources } = await admin.describeConfigs({
    resources: [{ type: kafkajs.ConfigResourceTypes.TOPIC, name: topic }],
  });
  const config = Object.fromEntries(
    resources[0].configEntries.map(({ configName, configValue }) => [configName, configValue]),
  );
  expect(config).toMatchObject({ 'flush.messages': '1', 'retention.ms': '86400000' });
});

test('an idle connection sets no timer', async () => {
  const log = closing(new EventLog(hub.kafka.options, silent));
  const timers = vi.spyOn(globalThis, 'setTimeout');
  onTestFinished(() => timers.mockRestore());
  await log.ping();
  expect(timers.mock.calls.filter(([, ms]) => ms < 100)).toEqual([]);
});

test('a wrong password is told apart from a broker that is away', async () => {
  const { options } = hub.kafka;
  const wrong = closing(new EventLog({ ...options, sasl: { ...options.sasl, password: 'wrong' } }, silent));
  await expect(wrong.ping()).rejects.toMatchObject({ kind: 'unauthorized' });

  const rude = closing(net.createServer((socket) => socket.destroy()).listen(0, '127.0.0.1'));
  await once(rude, 'listening');
  const away = closing(new EventLog({ ...options, brokers: [`127.0.0.1:${rude.address().port}`] }, silent));
  await expect(away.ping()).rejects.toMatchObject({ kind: 'unavailable' });
});

test('a range gives just its records, and one that the log does not reach is a fault, not a short range', async () => {
  const { log, stream } = await setUp();
  const writer = closing(log.writer(stream));
  await Promise.all(range(5000).map((index) => writer.append(0, record(`${index} ${'x'.repeat(1000)}`))));
  const numbersIn = async (offset, end) => {
    const numbers = [];
    for await (const { body } of log.recordsIn({ stream, partition: 0, offset, end })) numbers.push(parseInt(body));
    return numbers;
  };
  expect(await numbersIn(10, 4000)).toEqual(range(4000).slice(10));
  await expect(numbersIn(4999, 5001)).rejects.toThrow('Kafka does not give offset 5000');
});

test("a program's own kafkajs consumer still gets replies that come in many chunks", async () => {
  const { log, stream, topic, kafka } = await setUp();
  await closing(log.writer(stream)).append(0, record('x'.repeat(900_000)));
  const consumer = await connected(kafka.consumer({ groupId: stream, maxWaitTimeInMs: 100 }));
  await consumer.subscribe({ topic, fromBeginning: true });
  const { value } = await new Promise((resolve) =>
    consumer.run({ eachMessage: async ({ message }) => resolve(message) }),
  );
  expect(value).toHaveLength(900_000);
});
