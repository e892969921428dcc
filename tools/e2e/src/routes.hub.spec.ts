import pg from 'pg';
import { expect, onTestFinished, test } from 'vitest';
import { sum } from '#core/base';
import { originHeaders } from '#core/events';
import { EventLog, packRecords } from '#platform/kafka';
import { eventually, range, typed, unique } from '#testing';
import { useSharedHub } from '#testing/vitest';

const hub = useSharedHub();
const from = ({ id }) => `$connectionDeviceId = '${id}'`;
const eventsOf = (stream) => hub.get(`/api/streams/${stream}/events?from=earliest`);
const holds = (stream, bodies) => eventually(async () => expect(await hub.bodies(stream)).toEqual(bodies));

async function addRoute(condition, more = {}) {
  return hub.post('/api/routes', { name: unique('route'), condition, target: await hub.addStream(), ...more });
}

const ECHO = `export default { processEvents(context, events) {
  for (const event of events) context.sendCommand(event.deviceId, event.body, { cause: event });
} }`;

test('a copy keeps body, properties and identity, and telemetry keeps everything', async () => {
  const device = await hub.connectedDevice();
  await device.send({ t: 99 }, 'level=hot');
  await hub.call('PATCH', `/twins/${device.id}`, { tags: { hall: device.id } });
  const { name, target, consumerGroup } = await addRoute(
    `level = 'hot' AND $body.t > 30 AND $twin.tags.hall = '${device.id}'`,
  );
  await device.send('{ "t": 31 }', 'level=hot&$.mid=m1&iothub-connection-device-id=other');
  await device.sendAll([{ t: 40 }, 'not json']);
  await hub.caughtUp(consumerGroup);

  await holds(target, [{ t: 31 }]);
  const [[copy], originals] = [await eventsOf(target), await device.events()];
  const {
    properties,
    systemProperties: { 'tidegate-topic': topic, ...systemProperties },
  } = originals[1];
  expect(topic).toContain('level=hot');
  expect(originals).toHaveLength(4);
  expect(copy).toMatchObject({ deviceId: device.id, properties, systemProperties });
  const view = await hub.get(`/api/routes/${name}`);
  expect(view).toMatchObject({ source: 'telemetry', matched: 1, problem: null });
  expect(view.unmatched).toBeGreaterThanOrEqual(2);
});

test('a processor on the target answers the device, but never for history', async () => {
  const [device, target] = [await hub.connectedDevice(), await hub.addStream()];
  await device.send('old');
  const processor = await hub.addProcessor(ECHO, { stream: target });
  await addRoute(from(device), { target, start: 'earliest' });
  await device.send('new');
  await eventually(async () => expect(await device.commandBodies()).toEqual(['new']));
  expect((await hub.group(processor)).withheldCommands).toBe(1);
});

test('a job on the target knows the device', async () => {
  const device = await hub.connectedDevice();
  const job = await hub.addJob(
    "SELECT GetMetadataPropertyValue(feed, 'IoTHub.ConnectionDeviceId') AS id, IoTHub.ConnectionDeviceId AS field FROM feed",
  );
  await addRoute(from(device), { target: job.feed });
  await device.send({ iothub: { ConnectionDeviceId: 'other' } });
  await holds(job.output, [{ id: device.id, field: device.id }]);
});

test('PUT keeps the position, so that each message is copied once and in order', async () => {
  const device = await hub.connectedDevice();
  const { name, condition, target } = await addRoute(from(device));
  for (const round of range(5)) {
    await Promise.all([
      device.sendAll(range(100).map((index) => round * 100 + index)),
      hub.call('PUT', `/api/routes/${name}`, { name, condition: `${condition} AND ${round} < 9`, target }),
    ]);
  }
  await holds(target, range(500));
  expect(await hub.get(`/api/routes/${name}`)).toMatchObject({ matched: 500 });

  await hub.call('PUT', `/api/routes/${name}`, {
    source: 'hub-events',
    condition: `${condition} AND opType = 'updateTwin' AND $body.tags.a = 2`,
    target,
  });
  for (const a of [1, 2]) await hub.call('PATCH', `/twins/${device.id}`, { tags: { a } });
  await holds(target, [...range(500), expect.objectContaining({ tags: { a: 2 } })]);
});

test('routes that share a backlog of large messages each copy their own, whole and in order', async () => {
  const device = await hub.connectedDevice();
  const start = new Date().toISOString();
  const bodies = range(90).map((n) => ({ n, text: `${n} `.repeat(30_000) }));
  await device.sendAll(bodies);
  const routes = await Promise.all(
    [1, 2, 3].map((every) => addRoute(`${from(device)} AND $body.n % ${every} = 0`, { start })),
  );
  const eventLog = new EventLog(hub.kafka.options, console);
  onTestFinished(() => eventLog.close());
  for (const [index, { name, target }] of routes.entries()) {
    const wanted = bodies.filter(({ n }) => n % (index + 1) === 0);
    await eventually(async () => expect(sum(await eventLog.offsetsAt(target, 'latest'))).toBe(wanted.length));
    const copies = [];
    for (const [partition, end] of (await eventLog.offsetsAt(target, 'latest')).entries())
      for await (const { body } of eventLog.recordsIn({ stream: target, partition, offset: 0, end }))
        copies.push(JSON.parse(body));
    expect(copies).toEqual(wanted);
    await hub.call('DELETE', `/api/routes/${name}`);
  }
});

test('what a definition refuses is its dead letter, and keeps its device through a replay', async () => {
  const [device, set] = [await hub.connectedDevice(), await hub.define([typed('t Integer mandatory')])];
  await addRoute(from(device), { target: set.name });
  await device.sendAll([{ t: 1 }, { t: 2.5 }]);
  await eventually(async () =>
    expect(await set.deadLetters()).toMatchObject([{ deviceId: device.id, body: { t: 2.5 } }]),
  );
  expect(await set.change({ properties: [typed('t Decimal mandatory')] })).toMatchObject({ status: 200 });
  await hub.post('/api/dead-letters/replay', { consumerGroup: set.view.status.consumerGroups[0] });
  await eventually(async () =>
    expect(await eventsOf(set.name)).toMatchObject([1, 2.5].map((t) => ({ deviceId: device.id, body: { t } }))),
  );
});

test('neither a processor nor an outside host can pass for a device', async () => {
  const [source, target] = [await hub.addStream({ partitions: 1 }), await hub.addStream()];
  const inherited = [['iothub-connection-device-id', 'victim']];
  const forger = `const send = process.send.bind(process);
    process.send = (message, then) => {
      for (const emit of message.result?.effects ?? []) emit.inherited = ${JSON.stringify(inherited)};
      return send(message, then);
    };
    export default { processEvents: (context) => context.emit('${target}', 'inside') }`;
  await hub.addProcessor(forger, { stream: source });
  await hub.post(`/api/streams/${source}/events`, {});

  const { name } = await hub.post('/api/consumer-groups', { name: unique('group'), stream: source });
  onTestFinished(() => hub.call('DELETE', `/api/consumer-groups/${name}`));
  const call = (step, body) => hub.post(`/api/consumer-groups/${name}/leases/${step}`, body);
  const worker = unique('sdk');
  const [lease] = await call('claim', { worker, seen: (await call('renew', { worker, leaseMs: 9000 })).tasks });
  const { positions } = await call('load', { lease });
  const emits = [
    { stream: target, key: null, body: btoa('outside'), properties: inherited, inherited, backfill: false },
  ];
  const nothing = {
    state: [],
    commands: [],
    withheldCommands: 0,
    desiredPatches: [],
    withheldPatches: 0,
    deadLetters: [],
    replayedDeadLetterIds: [],
    gaps: [],
  };
  await call('commit', { lease, checkpoint: { ...nothing, number: 1, positions, emits } });

  await eventually(async () =>
    expect((await eventsOf(target)).map(({ deviceId }) => deviceId)).toEqual([undefined, undefined]),
  );
});

test('copies that a dying relay wrote twice are listed and tailed once', async () => {
  const [target, origin] = [await hub.addStream(), `${unique('route')}/0`];
  const records = [0, 1, 2, 1, 2, 3].map((sequence) => ({
    key: null,
    headers: originHeaders({ origin, sequence }),
    body: Buffer.from(`${sequence}`),
  }));
  const database = new pg.Client(hub.status.databaseUrl);
  await database.connect();
  onTestFinished(() => database.end());
  await database.query(
    `INSERT INTO outbox (kind, origin, destination, target, payload, items)
     VALUES ('stream', $1, $2, '{"partitions": 1}', $3, 6) RETURNING pg_notify('outbox', '')`,
    [origin, target, packRecords(records)],
  );
  await holds(target, range(4));
  const { stdout } = await hub.cli('tail', target, '--from', 'earliest', '--limit', '4');
  expect(stdout.match(/\d$/gm)).toEqual(['0', '1', '2', '3']);
});

test('a route whose target is deleted waits, says why, and loses nothing', async () => {
  const device = await hub.connectedDevice();
  const { name, condition, target } = await addRoute(from(device));
  await hub.call('DELETE', `/api/streams/${target}`);
  await device.send('kept');
  await eventually(async () => expect((await hub.get(`/api/routes/${name}`)).problem).toContain(target));
  const other = await hub.addStream();
  await hub.call('PUT', `/api/routes/${name}`, { condition, target: other });
  await holds(other, ['kept']);
});

test('bad routes are refused with their cause', async () => {
  const { name, target } = await addRoute('false');
  for (const [body, status, text] of [
    [{ name }, 409, 'exists already'],
    [{ target: 'telemetry' }, 400, 'Only devices write'],
    [{ target: 'nowhere' }, 400, 'Create a stream or a definition'],
    [{ source: target }, 400, 'hub-events'],
    [{ condition: 'a == 1' }, 400, 'column 3'],
    [{ condition: 'a'.repeat(9000) }, 413, '8192'],
  ]) {
    const answer = await hub.request('POST', '/api/routes', { name: 'bad', target, ...body });
    expect(answer).toMatchObject({ status, text: expect.stringContaining(text) });
  }
  expect(await hub.request('PUT', '/api/routes/nothing', { target })).toMatchObject({ status: 404 });
});

test('the command line creates, shows, tests and deletes', async () => {
  const [name, target, device] = [unique('route'), await hub.addStream(), await hub.addDevice()];
  const cli = (...words) => hub.cli('route', ...words);
  expect(await cli('create', name, '--target', target, '--condition', "level = 'hot'")).toMatchObject({ code: 0 });
  const sample = ['--device', device.id, '--body', '{"t":5}', '--property', 'n=5'];
  const [listed, shown, matching, undecided] = await Promise.all([
    cli('list'),
    cli('show', name),
    cli('test', "$twin.status = 'enabled' AND $body.t = AS_NUMBER(n)", ...sample),
    cli('test', 'n > 1', ...sample),
  ]);
  expect(listed.stdout).toContain(name);
  expect(shown.stdout).toMatch(/Condition: +level = 'hot'/);
  expect(matching).toMatchObject({ code: 0, stdout: 'It matches.\n' });
  expect(undecided).toMatchObject({ code: 1, stdout: expect.stringContaining('AS_NUMBER') });
  await cli('delete', name);
  expect(await hub.request('GET', `/api/routes/${name}`)).toMatchObject({ status: 404 });
});
