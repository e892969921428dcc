// A hub of its own, so that every counter starts at zero. The tests build on each other.
import { once } from 'node:events';
import http from 'node:http';
import { text } from 'node:stream/consumers';
import { EventHubProducerClient } from '@azure/event-hubs';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { readRunningStack, SERVICES } from '#clients/local-stack';
import { eventually, Hub, querySql, range, run, typed } from '#testing';
import { addPolicy, eventHubsString, PlainClient, trustHub } from '../amqp-clients.js';
import { fromRoot, PANEL_QUERIES, RULES, textOf } from './monitoring-files.js';
import { scrape, scrapeTexts, valuesOf } from './scrape.js';

let hub, writer, job;
beforeAll(async () => {
  // Any disk is at least 0% full.
  hub = await Hub.start({ env: { TIDEGATE_LOG_FORMAT: 'json', TIDEGATE_DISK_WARNING_PERCENT: '0' } });
  writer = await addPolicy(hub, 'DataWrite');
  await leaveOldRows();
  return trustHub(hub);
});
afterAll(() => hub?.remove());

const sql = (statement) => querySql(hub.status.databaseUrl, statement);
const sum = (values) => values.reduce((total, value) => total + value, 0);
const logged = () => hub.output.match(/^\{.*\}$/gm).map((line) => JSON.parse(line));
const warning = (pattern) => expect.objectContaining({ level: 'warn', msg: expect.stringMatching(pattern) });

/** Done first, so that the minute until the hub's sweep passes during the other tests. */
async function leaveOldRows() {
  job = await hub.addJob('SELECT n FROM feed');
  await hub.post(`${job.route}/stop`);
  await hub.post('/api/channels', { name: 'late', hubAlarms: false, mqtt: { topic: 'alarms' } });
  const ofGroup = (count) => `FROM consumer_groups, generate_series(1, ${count}) n WHERE name = '${job.name}'`;
  await sql(`
    INSERT INTO dead_letters (group_id, task, stream, partition, log_offset, arrived_at, headers, body, reason, replay, kept_since)
    SELECT id, 0, stream, 0, n, now(), '\\x00', 'x', 'bad', n = 1, now() - interval '1 day' * CASE n WHEN 2 THEN 29 ELSE 31 END
    ${ofGroup(1502)};
    INSERT INTO outbox (kind, origin, group_id, destination, target, content_type, payload, items, next_try_at, kept_since)
    SELECT 'webhook', id, id, 'hook', '{}', 'application/json', '[${range(100).join()}]', 100, 'infinity', now() - interval '1 day' * (11 + 2 * n) ${ofGroup(3)};
    INSERT INTO outbox (kind, origin, channel, destination, target, payload, items, next_try_at, kept_since, problem)
    VALUES ('channel', 'alarms', 'late', 'late', 'null', '[{}, {}]', 2, 'infinity', now() - interval '15 days', 'It is away.');
    INSERT INTO gaps (group_id, task, gap) SELECT id, 0, json_build_object('offset', n) ${ofGroup(25)} ORDER BY n;
    INSERT INTO outbox (kind, origin, stream, destination, target, payload, items, next_try_at, kept_since)
    SELECT 'stream', origin, '${job.output}', '${job.output}', '{}', '', 1, 'infinity', now() - interval '15 days' FROM unnest(ARRAY['hub/0', '0/0']) origin`);
}

async function tallyOf(protocol) {
  const all = await scrape(hub);
  const total = (name) => sum(valuesOf(all, `tidegate_events_${name}`, { protocol }));
  const reasons = all.filter(({ labels, value }) => labels.protocol === protocol && labels.reason && value > 0);
  return {
    received: total('received_total'),
    stored: total('stored_total'),
    pending: total('pending'),
    ...Object.fromEntries(reasons.map(({ labels, value }) => [labels.reason, value])),
  };
}

async function withKafkaFrozen(action) {
  const [kafka] = hub.pids('kafka');
  process.kill(kafka, 'SIGSTOP');
  return action().finally(() => process.kill(kafka, 'SIGCONT'));
}

describe('received = stored + refused', () => {
  test('over MQTT', async () => {
    const device = await hub.connectedDevice();
    await device.sendAll(range(500));
    await expect(device.send(Buffer.alloc(256 * 1024 + 1))).rejects.toThrow('closed');
    (await device.connect()).client.publish('devices/other/messages/events/', 'x');
    await device.closed;
    await expect(device.connect({ password: 'wrong' })).rejects.toThrow('Not authorized');
    expect(await tallyOf('mqtt')).toEqual({ received: 502, stored: 500, too_large: 1, forbidden: 1, pending: 0 });
    expect(await device.events()).toHaveLength(500);
  });

  test('over HTTP', async () => {
    const [stream, set] = [await hub.addStream(), await hub.define([typed('Value Integer')])];
    const [good, bad] = [{ Value: 1 }, { Value: 'x' }];
    const device = await hub.addDevice();
    const answers = [
      await hub.request('POST', `/api/streams/${stream}/events`, range(30)),
      await hub.request('POST', `/api/streams/${stream}/events`, '{broken'),
      await set.post([good, good, bad]),
      await set.post([good, bad], 'onFault=dead-letter'),
      await set.post([good, good], '', { 'idempotency-key': 'k' }),
      await set.post([good, good], '', { 'idempotency-key': 'k' }),
      await hub.request('POST', `/devices/${device.id}/messages/events`, 1, {
        authorization: device.credentials().password,
      }),
    ];
    expect(answers.map(({ status }) => status)).toEqual([202, 400, 400, 202, 202, 202, 204]);
    expect(await tallyOf('http')).toEqual({ received: 41, stored: 35, invalid: 4, repeated: 2, pending: 0 });
  });

  test('over AMQP', async () => {
    const producer = new EventHubProducerClient(eventHubsString(hub, writer, await hub.addStream()));
    onTestFinished(() => producer.close());
    await producer.sendBatch(range(20).map((body) => ({ body })));
    expect(await tallyOf('amqp')).toEqual({ received: 20, stored: 20, pending: 0 });
  });
});

test('a group shows its lag and dead letters, and leaves no series behind', async () => {
  const dividing = await hub.addJob('SELECT 10 / n AS share FROM feed');
  const figures = async () => {
    const all = await scrape(hub);
    const names = ['lag_events', 'dead_letters', 'paused'];
    return names.flatMap((name) => valuesOf(all, `tidegate_group_${name}`, { group: dividing.name }));
  };
  await dividing.send([{ n: 1 }, { n: 0 }]);
  await eventually(async () => expect(await figures()).toEqual([0, 1, 0]));
  await hub.post(`${dividing.route}/stop`);
  await hub.post(`/api/streams/${dividing.feed}/events`, range(7));
  await eventually(async () => expect(await figures()).toEqual([7, 1, 1]));
  await hub.call('DELETE', dividing.route);
  await eventually(async () => expect(await figures()).toEqual([]));
});

test("promtool takes every service's metrics", async () => {
  const texts = await scrapeTexts(hub);
  expect(texts.map((each) => /^tidegate_build_info\{.*service="(.*?)"/m.exec(each)[1])).toEqual(SERVICES);
  for (const input of texts) expect(await run('promtool', ['check', 'metrics'], { input })).toMatchObject({ code: 0 });
});

test('rules, dashboard and manual use the metrics and labels that the hub gives', () =>
  eventually(async () => {
    const all = await scrape(hub);
    const namesIn = (words) => words.match(/\b(tidegate|process|nodejs)_\w+/g) ?? [];
    const queries = [...RULES.map(({ expr }) => expr), ...PANEL_QUERIES].filter((query) => !query.includes('ALERTS'));
    for (const query of queries) {
      const labels = [...query.matchAll(/by \((.*?)\)/g)].flatMap(([, list]) => list.split(', '));
      expect(namesIn(query), query).not.toEqual([]);
      for (const name of namesIn(query)) {
        const series = all.find((each) => each.name === name);
        expect(Object.keys(series?.labels ?? {}), name).toEqual(expect.arrayContaining(['service', ...labels]));
      }
    }
    const own = all.map(({ name }) => name).filter((name) => name.startsWith('tidegate_'));
    expect(new Set(namesIn(textOf('docs/guide/operating.md')))).toEqual(new Set(own));
  }));

test('a filling disk is announced in the log, the overview and the metrics', async () => {
  await eventually(() => expect(logged()).toContainEqual(warning(/^The disk is \d+% full/)));
  expect((await hub.get('/api/overview')).disk).toMatchObject({ isFilling: true });
  expect(valuesOf(await scrape(hub), 'tidegate_disk_filling')).toEqual([1]);
});

test('a service that cannot start says why in JSON too', async () => {
  const env = { TIDEGATE_LOG_FORMAT: 'json', TIDEGATE_MQTT_PORT: 'x' };
  const { code, stdout } = await run(process.execPath, [fromRoot('dist/apps/processor/src/main.js')], { env });
  expect([code, JSON.parse(stdout)]).toMatchObject([1, { level: 'error', msg: expect.stringContaining('MQTT_PORT') }]);
});

test('old dead letters, hub events and gaps are deleted, old webhook rows become dead letters, and all is counted', async () => {
  const gaps = () => sql(`SELECT (gap->>'offset')::integer AS n FROM gaps ORDER BY id`);
  await eventually(async () => expect(await gaps()).toEqual(range(20).map((n) => ({ n: n + 6 }))), 150);

  // The outbox is swept apart from the groups.
  await eventually(
    async () =>
      expect(await sql(`SELECT origin FROM outbox WHERE stream = '${job.output}'`)).toEqual([{ origin: '0/0' }]),
    150,
  );
  // A sweep deletes in batches.
  await eventually(
    async () =>
      expect(await job.status()).toMatchObject({
        deadLetters: 2 + 200,
        expiredDeadLetters: 1500,
        webhooks: [{ events: 100 }],
        expiredWebhookRows: 200,
      }),
    150,
  );
  expect(await hub.get('/api/channels/late')).toMatchObject({
    waiting: 0,
    problem: 'The hub gave up on 2 notices. It did not take them in 14 days. It is away.',
  });
  await hub.call('DELETE', '/api/channels/late');
  expect((await hub.deadLetters(job.name)).at(-1)).toMatchObject({
    body: 99,
    reason: 'The webhook "hook" did not take it in 14 days.',
  });
  expect((await hub.cli('group', 'show', job.name)).stdout).toMatch(/Expired dead letters\W+1,?500/);
  expect(logged()).toContainEqual(warning(`dead letters of the group ${job.name} after 30 days`));
  await eventually(async () =>
    expect(valuesOf(await scrape(hub), 'tidegate_group_expired_dead_letters_total', { group: job.name })).toEqual([
      1500,
    ]),
  );
});

describe('on SIGTERM a service is not ready, and finishes what it has in hand', () => {
  const recordOf = (service) => readRunningStack(hub.folder).processes.find(({ name }) => name === service);

  /** Resolves once it drains, to a function that waits for its successor. */
  async function terminate(service) {
    const { pid, healthPort } = recordOf(service);
    process.kill(pid, 'SIGTERM');
    await eventually(async () => {
      const health = await fetch(`http://127.0.0.1:${healthPort}/health`, { signal: AbortSignal.timeout(500) });
      expect([health.status, await health.json()]).toMatchObject([503, { ready: false, draining: true }]);
    });
    return async () => {
      await eventually(() => expect(recordOf(service).pid).not.toBe(pid));
      await hub.ready();
    };
  }

  test.each([
    ['management-api', 'http'],
    ['ingestion-api', 'ingestion'],
  ])('%s', async (service, port) => {
    const route = `/api/streams/${await hub.addStream({ partitions: 1 })}/events`;
    await hub.post(route, [1]);
    const request = http.request(`http://127.0.0.1:${hub.status.ports[port]}${route}`, {
      method: 'POST',
      auth: `${writer.name}:${writer.primaryKey}`,
      headers: { 'content-type': 'application/json', expect: '100-continue' },
    });
    await once(request, 'continue');

    const replaced = await terminate(service);
    const [answer] = await once(request.end('[2,3]'), 'response');
    expect([answer.statusCode, JSON.parse(await text(answer))]).toEqual([202, { accepted: 2 }]);
    await replaced();
    expect(await hub.get(`${route}?from=earliest`)).toMatchObject([{ body: 1 }, { body: 2 }, { body: 3 }]);
  });

  test('device-gateway', async () => {
    const device = await hub.connectedDevice();
    await device.send(1);
    const [sent, replaced] = await withKafkaFrozen(async () => {
      const sent = device.sendAll([2, 3]);
      // The answer to a later packet shows that the gateway has read them.
      await device.listen();
      return [sent, await terminate('device-gateway')];
    });
    await sent;
    await replaced();
    expect(await device.events()).toMatchObject([{ body: 1 }, { body: 2 }, { body: 3 }]);
  });

  test('service-gateway', async () => {
    const [stream, client, outcomes] = [await hub.addStream({ partitions: 1 }), new PlainClient(hub), []];
    onTestFinished(() => void client.socket.destroy());
    await client.putToken(writer);
    const sender = client.connection.open_sender(stream);
    sender.on('settled', ({ delivery }) => outcomes.push(delivery.remote_state.error?.condition ?? 'accepted'));
    const outcomeCount = (count) => eventually(() => expect(outcomes).toHaveLength(count));
    sender.send({ body: 'first' });
    await outcomeCount(1);
    const replaced = await withKafkaFrozen(async () => {
      sender.send({ body: 'in hand' });
      // The refusal of a later message shows that the gateway has read it.
      sender.send({ body: 'x'.repeat(300_000) });
      await outcomeCount(2);
      return terminate('service-gateway');
    });
    await replaced();
    expect(outcomes).toEqual(['accepted', 'amqp:link:message-size-exceeded', 'accepted']);
    expect(await hub.bodies(stream)).toEqual(['first', 'in hand']);
  });
});

// Late, so that the half minute until it is raised passes during the other tests.
test("a filling disk is an alarm of the hub's own", () =>
  eventually(async () =>
    expect(await hub.get('/api/alarms?rule=$hub&state=active')).toContainEqual(
      expect.objectContaining({ message: expect.stringMatching(/^The disk is \d+% full/) }),
    ),
  ));

// Last, since a broker that was frozen for this long may give up its partitions for a while.
test('while Kafka is frozen, metrics say so, events are pending, and no lag is made up', async () => {
  const device = await hub.connectedDevice();
  await withKafkaFrozen(() => {
    device.client.publish(device.topic, '{}', { qos: 1 });
    return eventually(async () => {
      const all = await scrape(hub);
      expect(valuesOf(all, 'tidegate_ready')).toEqual(SERVICES.map(() => 0));
      expect(valuesOf(all, 'tidegate_dependency_up', { dependency: 'kafka' })).toEqual(SERVICES.map(() => 0));
      expect(valuesOf(all, 'tidegate_events_pending', { protocol: 'mqtt' })).toEqual([1]);
      expect(valuesOf(all, 'tidegate_group_paused', { group: job.name })).toEqual([1]);
      expect(valuesOf(all, 'tidegate_group_lag_events')).toEqual([]);
    });
  });
  await eventually(async () => expect(await tallyOf('mqtt')).toEqual({ received: 1, stored: 1, pending: 0 }));
});
