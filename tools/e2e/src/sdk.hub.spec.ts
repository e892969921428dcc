import { describe, expect, onTestFinished, test } from 'vitest';
import { EventProcessorHost } from '#clients/sdk';
import { eventually, Program, querySql, range, typed, unique } from '#testing';
import { useSharedHub } from '#testing/vitest';

const hub = useSharedHub();
const SILENT = { debug() {}, info() {}, warn() {}, error() {} };

async function accessFor(...permissions) {
  const { name, primaryKey } = await hub.post('/api/policies', { name: unique('policy'), permissions });
  return {
    connectionString: `HostName=localhost;SharedAccessKeyName=${name};SharedAccessKey=${primaryKey}`,
    url: hub.status.apiUrl,
  };
}

async function addGroup(stream) {
  const { name } = await hub.post('/api/consumer-groups', { name: unique('group'), stream });
  await hub.post(`/api/consumer-groups/${name}/move`, { to: 'latest' });
  onTestFinished(() => hub.call('DELETE', `/api/consumer-groups/${name}`));
  return name;
}

async function start(args, env) {
  const { connectionString, url } = await accessFor('ServiceConnect');
  const program = new Program(args, { TIDEGATE_CONNECTION_STRING: connectionString, TIDEGATE_URL: url, ...env });
  onTestFinished(() => program.stop());
  return program;
}

async function register(options, processor) {
  const host = new EventProcessorHost({ log: SILENT, ...options });
  onTestFinished(() => host.close());
  return host.register(processor);
}

const commandsOf = async ({ id }) => (await hub.get(`/api/devices/${id}/commands`)).map(({ body }) => body);
const ownersOf = async (group) => new Set((await hub.group(group)).partitions.map(({ owner }) => owner));
const ownerCount = (group, count) =>
  eventually(async () => expect([...(await ownersOf(group))]).toEqual(range(count).map(() => expect.any(String))));

test('importing it starts nothing, and loads no server code', async () => {
  const hooks =
    'export const resolve = async (...call) => { const found = await call[2](call[0], call[1]); console.log(found.url); return found; }';
  const program = new Program([
    '--input-type=module',
    '-e',
    `(await import('node:module')).register('data:text/javascript,' + ${JSON.stringify(encodeURIComponent(hooks))}); await import('tidegate');`,
  ]);
  expect(await program.exited).toEqual([0, null]);
  expect(program.output).toMatch(/libs\/streams\/leases/);
  expect(program.output).not.toMatch(
    /nestjs|typeorm|fastify|\/pg\/|\/apps\/|platform\/(postgres|service)|streams\/groups/,
  );
});

describe('the examples', () => {
  test('logging prints events, and frees its partitions when it is stopped', async () => {
    const [group, device] = [await addGroup(), await hub.connectedDevice()];
    const program = await start(['examples/logging.mjs', group]);
    await device.send('hello');
    await eventually(() => expect(program.output).toContain(`${device.id} [ 'hello' ]`));
    expect(await program.stop('SIGTERM')).toEqual([0, null]);
    expect([program.output.match(/released/g).length, await ownersOf(group)]).toEqual([4, new Set([null])]);
  });

  test('the average rule switches a device on, and a bad reading can be replayed', async () => {
    const [group, device] = [await addGroup(), await hub.connectedDevice()];
    await start(['examples/average.mjs', group]);
    await device.sendAll([...range(12).map(() => ({ Data: 26 })), {}]);
    await hub.caughtUp(group);
    expect(await commandsOf(device)).toEqual(['SWITCH-ON']);
    const [{ id }] = await hub.deadLetters(group);
    await hub.post(`/api/dead-letters/${id}/replay`);
    await eventually(async () =>
      expect(await hub.deadLetters(group)).toMatchObject([{ id: expect.toSatisfy((next) => next > id), body: {} }]),
    );
  });

  test('saving to a database adds no duplicate when events come again', async () => {
    const stream = await hub.addStream();
    const group = await addGroup(stream);
    await start(['examples/save-to-postgres.mjs', group], { DATABASE_URL: hub.status.databaseUrl });
    await hub.post(`/api/streams/${stream}/events`, range(300));
    await hub.caughtUp(group);
    await hub.post(`/api/consumer-groups/${group}/move`, { to: 'earliest' });
    await hub.caughtUp(group);
    expect(await querySql(hub.status.databaseUrl, 'SELECT count(*) FROM saved_events')).toEqual([{ count: '300' }]);
  });

  test('a Nest app handles events with decorators', async () => {
    const [group, device] = [await addGroup(), await hub.connectedDevice()];
    const program = await start(['node_modules/.bin/jiti', 'examples/nest.ts', group]);
    await device.sendAll([1, 2]);
    await eventually(async () => expect((await commandsOf(device)).at(-1), program.output).toBe('SEEN 2'));
  });
});

test('two programs, one frozen past its lease and then thawed, count every event once', async () => {
  const [group, ...devices] = [await addGroup(), ...(await Promise.all(range(12).map(() => hub.connectedDevice())))];
  const counter = `import { EventProcessorHost } from 'tidegate';
    const { TIDEGATE_CONNECTION_STRING: connectionString, TIDEGATE_URL: url } = process.env;
    await new EventProcessorHost({ connectionString, url, consumerGroup: '${group}' }).register({
      processEvents({ state, sendCommand }, events) {
        for (const event of events) {
          if (event.json().ask) sendCommand(event.deviceId, 'SEEN ' + state.get(event.deviceId));
          else state.set(event.deviceId, (state.get(event.deviceId) ?? 0) + 1);
          // It freezes with a batch in hand.
          if (event.json().freeze === process.pid) globalThis.frozen ??= process.kill(process.pid, 'SIGSTOP');
        }
      },
    });`;
  const [frozen] = await Promise.all(range(2).map(() => start(['--input-type=module', '-e', counter])));
  const sendToAll = async (body) => (
    await Promise.all(devices.map((device) => device.send(body))),
    hub.caughtUp(group)
  );
  await ownerCount(group, 2);
  await sendToAll({});
  await sendToAll({ freeze: frozen.child.pid });
  await ownerCount(group, 1);
  await sendToAll({});
  frozen.child.kill('SIGCONT');
  await ownerCount(group, 2);
  await sendToAll({});
  await sendToAll({ ask: true });
  expect(await Promise.all(devices.map(commandsOf))).toEqual(devices.map(() => ['SEEN 4']));
});

test('over TLS, emit waits for a policy with DataWrite, and a batch too large to commit is halved', async () => {
  const [stream, copies] = [await hub.addStream({ partitions: 1 }), await hub.addStream()];
  const secure = {
    consumerGroup: await addGroup(stream),
    url: `https://localhost:${hub.status.ports.https}`,
    ca: hub.ca,
  };
  const processor = {
    processEvents: (context, events) =>
      events.forEach(({ offset }) => context.emit(copies, { offset, padding: 'x'.repeat(offset < 40 ? 250_000 : 0) })),
  };
  await hub.post(`/api/streams/${stream}/events`, range(45));
  const refused = await register({ ...(await accessFor('ServiceConnect')), ...secure }, processor);
  await eventually(async () =>
    expect((await hub.group(secure.consumerGroup)).partitions).toMatchObject([
      { checkpoint: 0, problem: expect.stringMatching(/lacks DataWrite/) },
    ]),
  );
  await refused.close();
  await register({ ...(await accessFor('ServiceConnect', 'DataWrite')), ...secure }, processor);
  await eventually(async () => expect((await hub.bodies(copies)).map(({ offset }) => offset)).toEqual(range(45)));
});

test("a definition's stream needs DataRead", async () => {
  const set = await hub.define([typed('n Integer')]);
  const [consumerGroup, seen] = [await addGroup(set.name), []];
  const processor = { processEvents: (_, events) => seen.push(...events.map((event) => event.json())) };
  await expect(register({ ...(await accessFor('ServiceConnect')), consumerGroup }, processor)).rejects.toThrow(
    /lacks DataRead/,
  );
  await register({ ...(await accessFor('ServiceConnect', 'DataRead')), consumerGroup, stream: set.name }, processor);
  await set.post({ n: 1 });
  await eventually(() => expect(seen).toEqual([{ n: 1 }]));
});

test('what cannot work is refused at once, with the remedy', async () => {
  const [access, consumerGroup, processor] = [
    await accessFor('ServiceConnect'),
    await addGroup(),
    await hub.addProcessor('export default { processEvents() {} }'),
  ];
  for (const [options, cause] of [
    [{ connectionString: 'HostName=localhost;DeviceId=a;SharedAccessKey=b' }, /SharedAccessKeyName/],
    [{ connectionString: `${access.connectionString}x` }, /No policy has that name and key/],
    [await accessFor('RegistryRead'), /lacks ServiceConnect/],
    [{ url: 'localhost:8443' }, /url must be like/],
    [{ consumerGroup: 'none' }, /tidegate group create none/],
    [{ consumerGroup: processor }, /belongs to a processor/],
    [{ stream: await hub.addStream() }, /reads "telemetry"/],
    [{ url: `https://localhost:${hub.status.ports.https}` }, /Give the hub's CA as `ca`/],
  ])
    await expect(register({ ...access, consumerGroup, ...options }, { processEvents() {} })).rejects.toThrow(cause);
});

test('a lease through the API reaches no other group, and no other partition', async () => {
  const [own, other] = [await addGroup(), await addGroup()];
  const call = async (group, name, body) =>
    (await hub.request('POST', `/api/consumer-groups/${group}/leases/${name}`, body)).json;
  const leaseOf = async (group, worker) =>
    (await call(group, 'claim', { worker, seen: (await call(group, 'renew', { worker, leaseMs: 9000 })).tasks }))[0];
  const neighbour = unique('sdk');
  const [lease, foreign] = [await leaseOf(own, unique('sdk')), await leaseOf(other, neighbour)];
  const expiry = () => querySql(hub.status.databaseUrl, `SELECT expires_at FROM workers WHERE id = '${neighbour}'`);
  const before = await expiry();
  await call(own, 'renew', { worker: neighbour, leaseMs: 1000 });
  await call(own, 'leave', { worker: neighbour });
  expect([before.length, await expiry()]).toEqual([1, before]);
  const { positions, checkpoint: last } = await call(own, 'load', { lease });
  const checkpoint = {
    number: last + 1,
    positions,
    state: [],
    commands: [],
    withheldCommands: 0,
    emits: [],
    desiredPatches: [],
    withheldPatches: 0,
    deadLetters: [],
    replayedDeadLetterIds: [],
    gaps: [],
  };
  expect([
    await call(own, 'load', { lease: foreign }),
    await call(own, 'commit', { lease: foreign, checkpoint }),
  ]).toEqual([null, false]);
  expect(
    await call(own, 'commit', { lease, checkpoint: { ...checkpoint, positions: [{ ...positions[0], partition: 9 }] } }),
  ).toMatchObject({ status: 400 });
  expect(await call(own, 'leave', { worker: 'processor-1-abc' })).toMatchObject({ status: 400 });
  expect(await call(own, 'commit', { lease, checkpoint })).toBe(true);
});
