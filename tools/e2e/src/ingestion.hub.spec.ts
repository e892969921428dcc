import { gzipSync } from 'node:zlib';
import { CloudEvent, emitterFor, Mode } from 'cloudevents';
import { beforeEach, expect, test } from 'vitest';
import { eventually, range, unique } from '#testing';
import { useSharedHub } from '#testing/vitest';

const hub = useSharedHub();
const BATCH = { 'content-type': 'application/cloudevents-batch+json' };
const GZIP = { 'content-encoding': 'gzip' };
const event = (id, more) => ({
  specversion: '1.0',
  id: String(id),
  source: '/sensors/7',
  type: 'com.example.temp',
  ...more,
});

let stream;
beforeEach(async () => void (stream = (await hub.post('/api/streams', { name: unique('posted') })).name));
const post = (body, headers, query = '') => hub.request('POST', `/api/streams/${stream}/events${query}`, body, headers);
const stored = () => hub.get(`/api/streams/${stream}/events?limit=100000`);

test("the cloudevents SDK's events are stored alike, whichever mode it sends in", async () => {
  const sent = new CloudEvent(
    event('a', { subject: 'hall', datacontenttype: 'application/json', data: { value: 1 }, shift: 'night' }),
  );
  for (const mode of [Mode.BINARY, Mode.STRUCTURED]) {
    expect(await emitterFor(({ body, headers }) => post(body, headers), { mode })(sent)).toMatchObject({
      status: 202,
      json: { accepted: 1 },
    });
  }
  await post([sent], BATCH);
  const events = await stored();
  expect(events.map(({ body }) => body)).toEqual(Array(3).fill(JSON.parse(JSON.stringify(sent))));
  expect(events[0].systemProperties).toEqual({
    'tidegate-format': '1',
    'tidegate-policy': 'iothubowner',
    'content-type': 'application/cloudevents+json',
  });
});

test('events with one key keep their order across requests, and keys spread over the partitions', async () => {
  for (const part of range(5))
    await post(
      range(200).map((index) => event(part * 200 + index, { subject: `s${index % 20}` })),
      BATCH,
    );
  const events = await stored();
  for (const subject of range(20)) {
    const ids = events.filter(({ body }) => body.subject === `s${subject}`).map(({ body }) => Number(body.id));
    expect(ids).toEqual(range(50).map((index) => index * 20 + subject));
  }
  expect(new Set(events.map(({ partition }) => partition)).size).toBe(4);
});

test('plain JSON is an event for each element, digit for digit and in order', async () => {
  await post('\ufeff[ {"n":9007199254740993} ,\n"a,]" ,[1] ]', {}, '?partitionKey=k');
  await post(gzipSync('{"n":0.12345678901234567891}'), GZIP, '?partitionKey=k');
  expect((await post('[]')).json).toEqual({ accepted: 0 });
  const { text } = await hub.request('GET', `/api/streams/${stream}/events`);
  expect(text).toMatch(
    /"body":\{"n":9007199254740993}.*"body":"a,]".*"body":\[1].*"body":\{"n":0\.12345678901234567891}/,
  );
  expect(await stored()).toHaveLength(4);
});

test('one faulty event refuses its request, and each fault is named by row and path', async () => {
  const { status, json } = await post([event(0), event(1, { time: 'yesterday', type: '' }), 'text'], BATCH);
  expect([status, json.errors.map(({ index, path }) => `${index} ${path}`)]).toEqual([400, ['1 type', '1 time', '2 ']]);
  expect(await stored()).toEqual([]);
});

test('100,000 events are taken, and one more is refused', async () => {
  expect(await post(range(100_001))).toMatchObject({
    status: 413,
    json: { detail: expect.stringContaining('100000 events') },
  });
  expect((await post(range(100_000))).json).toEqual({ accepted: 100_000 });
  expect((await stored()).map(({ body }) => body).join()).toBe(range(100_000).join());
});

test.each([
  [
    'a body that unpacks to 200 MB',
    () => gzipSync(Buffer.alloc(200e6, ' '), { level: 1 }),
    GZIP,
    413,
    /unpacks to more/,
  ],
  ['a body that is not gzip', () => '{}', GZIP, 400, /not gzip/],
  ['an event over the size limit', () => [1, 'x'.repeat(262_143)], {}, 413, /Event 1 has 262145 bytes/],
  ['JSON that is too deep', () => '['.repeat(1e5) + ']'.repeat(1e5), {}, 400, /deeper than the limit/],
  ['a broken array', () => '[1,,2]', {}, 400, /not JSON/],
  ['no body', () => undefined, {}, 400, /not JSON/],
  ['plain text', () => 'hot', { 'content-type': 'text/plain' }, 415, /text\/plain/],
  [
    'another CloudEvents format',
    () => 'x',
    { 'content-type': 'application/cloudevents+avro', 'ce-id': '1' },
    415,
    /avro/,
  ],
  ['one event sent as a batch', () => event(0), BATCH, 400, /An array of CloudEvents/],
  [
    'ce- headers with no version',
    () => '{}',
    { 'ce-id': '1', 'ce-source': 's', 'ce-type': 't' },
    400,
    /specversion: It is required/,
  ],
])('%s is refused with its cause', async (_, body, headers, status, detail) => {
  expect((await post(body(), headers)).json).toMatchObject({ status, detail: expect.stringMatching(detail) });
  expect(await stored()).toEqual([]);
});

test('telemetry and unknown streams take no posts', async () => {
  const status = async (name) => (await hub.request('POST', `/api/streams/${name}/events`, {})).status;
  expect([await status('telemetry'), await status('missing')]).toEqual([409, 404]);
});

test('the service checks the policy itself when it is reached directly', async () => {
  const status = async (permission) => {
    const { name, primaryKey } = await hub.post('/api/policies', { name: unique('policy'), permissions: [permission] });
    const headers = { authorization: `Basic ${btoa(`${name}:${primaryKey}`)}`, 'content-type': 'application/json' };
    return (
      await fetch(`http://127.0.0.1:${hub.status.ports.ingestion}/api/streams/${stream}/events`, {
        method: 'POST',
        headers,
        body: '1',
      })
    ).status;
  };
  expect([await status('Manage'), await status('DataWrite')]).toEqual([403, 202]);
});

test('a posted event can command a device through a processor', async () => {
  const device = await hub.addDevice();
  const source =
    'export default { processEvents(context, events) { for (const event of events) context.sendCommand(event.json().subject, event.json().data); } };';
  await hub.addProcessor(source, { stream });
  await post([event(0, { subject: device.id, data: 'OPEN' })], BATCH);
  await eventually(async () => expect(await device.commandBodies()).toEqual(['OPEN']));
});
