import { renameSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { pause } from '#core/base';
import { eventually, Hub, range, typed } from '#testing';
import { COUNTER } from './programs.js';

let hub;
beforeAll(async () => {
  hub = await Hub.start({ args: ['--scale', 'processor=2'], env: { TIDEGATE_INGESTION_QUEUE_BYTES: '65536' } });
  await hub.addProcessor(COUNTER);
});
afterAll(() => hub.remove());

/** Runs `fault` while devices publish, then checks the log and the processor's counts against what was acknowledged. */
async function underLoad(fault) {
  await hub.ready();
  const devices = await Promise.all(range(8).map(() => hub.connectedDevice()));
  const acknowledged = devices.map(() => []);
  let running = true;
  const writers = devices.map(async (device, index) => {
    for (let n = 0; running; n++) {
      const send = async () => (device.client.connected ? device : await device.connect()).send({ n });
      await send().then(
        () => acknowledged[index].push(n),
        () => {},
      );
      await pause(10);
    }
  });
  const progress = () => {
    const marks = acknowledged.map(({ length }) => length);
    return eventually(() => expect(acknowledged.every(({ length }, index) => length > marks[index] + 5)).toBe(true));
  };
  try {
    await progress();
    await fault({ progress, acknowledged });
    await hub.ready();
    await progress();
  } finally {
    running = false;
    await Promise.all(writers);
  }

  for (const [index, device] of devices.entries()) {
    const logged = (await device.events()).map(({ body }) => body.n);
    expect(logged).toEqual([...new Set(logged)].sort((a, b) => a - b));
    expect(logged).toEqual(expect.arrayContaining(acknowledged[index]));
    await (await device.listen()).send({ ask: true });
    await eventually(() => expect(device.received).toEqual([`SEEN ${logged.length}`]));
  }
  hub.disconnectDevices();
}

test.each(['device-gateway', 'kafka', 'postgres'])(
  '`tidegate up` starts %s again after a kill, and no other process dies',
  async (service) => {
    const before = (await hub.ready()).status.services.map(({ pid }) => pid);
    const [victim] = hub.pids(service);
    process.kill(victim, 'SIGKILL');
    await eventually(async () => expect((await hub.ready()).pids(service)).not.toContain(victim));
    expect(before.filter((pid) => !hub.status.services.some((now) => now.pid === pid))).toEqual([victim]);
  },
);

test('a job that is killed and frozen on its way gives the rows of an unbroken run, and a job behind it counts each once', async () => {
  const query = (
    input,
  ) => `SELECT k, System.Timestamp() AS until, SUM(n / 3.0) AS thirds, Collect(n) AS ns, udf.id() > 0 AS lucky
                            FROM ${input} GROUP BY k, HoppingWindow(millisecond, 400, 200)`;
  const functions = { id: 'function main() { return Math.random(); }' };
  const broken = await (await hub.ready()).addJob(query('feed'), { functions });
  const behind = await hub.addJob(`SELECT ns FROM ${broken.output}`);
  const set = await hub.define([
    typed('k Long'),
    typed('until DateTime'),
    typed('thirds Decimal'),
    typed('ns Long[]'),
    typed('lucky Boolean'),
  ]);
  const rowsOf = async (job) => {
    await hub.addJob(`SELECT k, until, thirds, ns, lucky INTO ${set.name} FROM ${job.output}`);
    return eventually(async () => {
      const rows = await set.rows('$orderby=until,k');
      return (expect(rows.flatMap(({ ns }) => ns)).toHaveLength((job === broken ? 2 : 4) * sent), rows);
    });
  };

  let [sent, running] = [0, true];
  const sending = (async () => {
    for (; running; sent += 10)
      await hub.post(
        `/api/streams/${broken.feed}/events`,
        range(10).map((k) => ({ k: k % 3, n: sent + k })),
      );
  })();
  const progress = async () => broken.rows((await hub.bodies(broken.output)).length + 10);
  await progress();
  const [victim] = hub.pids('aggregator');
  process.kill(victim, 'SIGKILL');
  await progress();
  const [frozen] = (await hub.ready()).pids('aggregator');
  process.kill(frozen, 'SIGSTOP');
  await eventually(async () => expect((await broken.status()).state).toBe('starting')).finally(() =>
    process.kill(frozen, 'SIGCONT'),
  );
  await progress();
  running = false;
  await sending;

  const rows = await rowsOf(broken);
  expect(await rowsOf(await hub.addJob(query(broken.feed), { functions }))).toEqual(rows.flatMap((row) => [row, row]));
  await eventually(async () => expect((await behind.status()).steps[1].out).toBe(rows.length));
});

test('through kills of all its workers, a route copies and counts each message once, in order', async () => {
  const devices = await Promise.all(range(8).map(async () => (await hub.ready()).connectedDevice()));
  const target = await hub.addStream();
  await hub.post('/api/routes', { name: 'even', condition: '$body.n % 2 = 0 AND IS_DEFINED($twin.tags)', target });
  const route = () => hub.get('/api/routes/even');

  let [sent, running] = [0, true];
  const sending = (async () => {
    for (; running; sent += 4) {
      await Promise.all(devices.map((device) => device.sendAll(range(4).map((n) => ({ n: sent + n })))));
      await pause(20);
    }
  })();
  const progress = (mark = sent) =>
    eventually(async () => expect((await route()).matched).toBeGreaterThan((devices.length * (mark + 20)) / 2));
  try {
    for (let round = 0; round < 2; round++) {
      await progress();
      const victims = hub.pids('processor');
      for (const victim of victims) process.kill(victim, 'SIGKILL');
      await eventually(async () =>
        expect((await hub.ready()).pids('processor').filter((pid) => victims.includes(pid))).toEqual([]),
      );
    }
    await progress();
  } finally {
    running = false;
    await sending;
  }

  await hub.caughtUp('route-even');
  const half = (devices.length * sent) / 2;
  expect(await route()).toMatchObject({ matched: half, unmatched: half });
  await eventually(async () => {
    const copies = await hub.get(`/api/streams/${target}/events?from=earliest&limit=100000`);
    expect(devices.map(({ id }) => copies.filter(({ deviceId }) => deviceId === id).map(({ body }) => body.n))).toEqual(
      devices.map(() => range(sent / 2).map((n) => 2 * n)),
    );
  });
  await hub.call('DELETE', '/api/routes/even');
  hub.disconnectDevices();
});

test('while Kafka does not answer nothing is acknowledged, and requests that timed out are not stored twice', () =>
  underLoad(async ({ acknowledged }) => {
    const [kafka] = hub.pids('kafka');
    const warnings = () => hub.output.split('Cannot write to telemetry').length;
    const warningsBefore = warnings();
    process.kill(kafka, 'SIGSTOP');
    try {
      await eventually(async () =>
        expect((await hub.request('GET', '/health')).json).toEqual({ ready: false, postgres: true, kafka: false }),
      );
      const before = acknowledged.flat().length;
      expect(await hub.cli('status')).toMatchObject({ code: 1, stdout: expect.stringMatching(/kafka +\d+ +no/) });
      await eventually(() => expect(warnings()).toBeGreaterThan(warningsBefore));
      expect(acknowledged.flat()).toHaveLength(before);
    } finally {
      process.kill(kafka, 'SIGCONT');
    }
  }));

test('with Kafka away and the queue full, devices that come back with more are told to try again', async () => {
  const [device, [kafka]] = [await hub.addDevice(), hub.pids('kafka')];
  const dropOff = async () => {
    const { client } = await device.connect();
    client.publish(device.topic, Buffer.alloc(250_000), { qos: 0 });
    await new Promise((written) => client.stream.write('', written));
  };
  process.kill(kafka, 'SIGSTOP');
  try {
    await expect(async () => {
      for (let visit = 0; visit < 100; visit++) await dropOff();
    }).rejects.toThrow(/Server unavailable/);
  } finally {
    process.kill(kafka, 'SIGCONT');
  }
  await eventually(async () => (await device.connect()).send({}));
});

test('with Kafka away, posts get 503, and 429 once the queue is full; those refused with 429 are not stored', async () => {
  await hub.post('/api/streams', { name: 'posted', partitions: 1 });
  const post = async (name) => [
    name,
    (await hub.request('POST', '/api/streams/posted/events', [name, 'x'.repeat(100_000)])).status,
  ];
  expect(await post('before')).toEqual(['before', 202]);
  const [kafka] = hub.pids('kafka');
  process.kill(kafka, 'SIGSTOP');
  const answers = await Promise.all([post('a'), post('b')]).finally(() => process.kill(kafka, 'SIGCONT'));
  expect(answers.map(([, status]) => status).sort()).toEqual([429, 503]);

  await hub.ready();
  expect(await post('after')).toEqual(['after', 202]);
  const [unknown] = answers.find(([, status]) => status === 503);
  const names = (await hub.get('/api/streams/posted/events'))
    .map(({ body }) => body)
    .filter(({ length }) => length < 10);
  expect([
    ['before', 'after'],
    ['before', unknown, 'after'],
  ]).toContainEqual(names);
});

test('while Postgres is down, live devices go on, and new ones and the API are told to try again', () =>
  underLoad(async ({ progress }) => {
    const late = await hub.addDevice();
    // With its folder moved away, Postgres fails each time that it is started again.
    const [data, hidden] = [hub.folder.path('postgres', 'data'), hub.folder.path('postgres', 'hidden')];
    renameSync(data, hidden);
    process.kill(hub.pids('postgres')[0], 'SIGINT');
    try {
      await eventually(async () =>
        expect((await hub.request('GET', '/api/streams')).json).toMatchObject({ status: 503 }),
      );
      await expect(late.connect()).rejects.toThrow(/Server unavailable/);
      await progress();
    } finally {
      renameSync(hidden, data);
    }
    await eventually(() => late.connect());
  }));
