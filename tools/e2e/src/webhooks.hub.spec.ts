import { HTTP } from 'cloudevents';
import { expect, inject, onTestFinished, test } from 'vitest';
import { eventually, issueFor, querySql, range, unique } from '#testing';
import { useSharedHub } from '#testing/vitest';
import { receiver } from './receiver.js';

const hub = useSharedHub();

const addJob = (outputs, items = 'n') =>
  hub.addJob(
    Object.keys(outputs)
      .map((output) => `SELECT ${items} INTO ${output} FROM feed`)
      .join('\n'),
    { outputs },
  );

test('one that fails is retried under the same key and in order, and holds up no other output', async () => {
  let status = 503;
  const [failing, working, stream] = [
    await receiver((response) => response.writeHead(status).end()),
    await receiver(),
    await hub.addStream(),
  ];
  const job = await addJob({
    failing: { webhook: { url: failing.url, headers: { authorization: 'Bearer t' } } },
    working: { webhook: { url: working.url } },
    copies: { stream },
  });
  const rows = range(250).map((n) => ({ n }));
  await job.send(rows);
  await eventually(async () => expect([working.rows(), await hub.bodies(stream)]).toEqual([rows, rows]));
  await eventually(() => expect(failing.requests.length).toBeGreaterThan(1));
  await eventually(async () =>
    expect((await job.status()).webhooks).toEqual([{ output: 'failing', events: 250, problem: 'It answered 503.' }]),
  );
  expect(failing.requests[1]).toEqual(failing.requests[0]);
  expect(failing.requests[0].headers).toMatchObject({
    authorization: 'Bearer t',
    'idempotency-key': expect.any(String),
  });

  status = 204;
  await eventually(async () => expect((await job.status()).webhooks).toEqual([]));
  const bodies = new Map(failing.requests.map(({ headers, body }) => [headers['idempotency-key'], JSON.parse(body)]));
  expect([...bodies.values()].flat()).toEqual(rows);
});

test('rows that are stuck show in every view of the hub', async () => {
  const { url } = await receiver((response) => response.writeHead(401).end());
  const job = await addJob({ hook: { webhook: { url } } });
  await job.send(range(78).map((n) => ({ n })));
  const problem = 'The webhook "hook" has not taken 78 rows. It answered 401.';
  await eventually(async () => expect(await job.status()).toMatchObject({ state: 'waiting', problem, deadLetters: 0 }));
  const [status, list, doctor] = await Promise.all([hub.cli('status'), hub.cli('job', 'list'), hub.cli('doctor')]);
  expect(status).toMatchObject({ code: 0, stdout: expect.stringContaining(`${job.name} is waiting. ${problem}`) });
  expect(status.stdout).toContain('ready, but with');
  expect(list.stdout).toMatch(new RegExp(`${job.name} +waiting`));
  expect(doctor).toMatchObject({ code: 1, stdout: expect.stringContaining(problem) });
});

test('a row that is refused becomes a dead letter alone, and a replay posts it', async () => {
  const taken = [];
  let isStrict = true;
  const hook = await receiver((response, body) => {
    const rows = body.slice(1, -1).split(/(?<=\}),/);
    const status = rows.length > 40 ? 413 : isStrict && body.includes('bad') ? 422 : 200;
    if (status === 200) taken.push(...rows);
    response.writeHead(status).end();
  });
  const job = await addJob({ Hook: { webhook: { url: hook.url } } });
  const bad = { 0: '{"n":"bad \\u0000 \\ud800 é"}', 57: '{"n":["bad",2.0]}', 149: '{"n":"bad"}' };
  const rows = range(150).map((n) => bad[n] ?? `{"n":${9007199254740993n + BigInt(n)}}`);
  await job.send(`[${rows.join()}]`);
  await eventually(async () => expect(await job.status()).toMatchObject({ state: 'running', webhooks: [] }));
  expect(taken).toEqual(rows.filter((_, n) => !bad[n]));
  const reason = 'The webhook "Hook" refused it. It answered 422.';
  expect(await hub.deadLetters(job.name)).toMatchObject(
    Object.values(bad).map((row) => ({ reason, body: JSON.parse(row) })),
  );
  const keyed = hook.requests.map(({ headers, body }) => [headers['idempotency-key'], body]);
  expect(keyed.filter(([key, body]) => new Map(keyed).get(key) !== body)).toEqual([]);

  isStrict = false;
  await hub.cli('dead-letter', 'replay', '--group', job.name);
  await eventually(() => expect(taken.slice(147)).toEqual(Object.values(bad)));
  expect(await hub.deadLetters(job.name)).toEqual([]);
});

test('rows that have waited for over a minute are stuck, though no try has failed', async () => {
  const job = await hub.addJob('SELECT n FROM feed');
  await querySql(
    hub.status.databaseUrl,
    `INSERT INTO outbox (kind, origin, destination, target, payload, items, next_try_at, kept_since)
     SELECT 'stream', id || '/0', '${job.output}', '{}', '', 3, 'infinity', now() - interval '2 minutes' FROM consumer_groups WHERE name = '${job.name}'`,
  );
  onTestFinished(() => querySql(hub.status.databaseUrl, `DELETE FROM outbox WHERE destination = '${job.output}'`));
  expect(await job.status()).toMatchObject({
    state: 'waiting',
    problem: expect.stringMatching(/^The stream .* has not taken 3 rows/),
  });
});

test.each([
  [{}, [2], 0],
  [{ start: 'earliest' }, [2], 1],
  [{ start: 'earliest', commandsFromHistory: true }, [1, 2], 0],
])('a job made with %j posts %j of an earlier and a later event', async (options, posted, withheldWebhookRows) => {
  const [hook, stream] = [await receiver(), await hub.addStream({ partitions: 1 })];
  await hub.post(`/api/streams/${stream}/events`, { n: 1 });
  const outputs = { hook: { webhook: { url: hook.url } } };
  const job = await hub.addJob(`SELECT n INTO hook FROM ${stream}`, { outputs, ...options });
  await hub.post(`/api/streams/${stream}/events`, { n: 2 });
  await eventually(() => expect(hook.rows()).toEqual(posted.map((n) => ({ n }))));
  expect(await job.status()).toMatchObject({ withheldWebhookRows });
});

test('over HTTPS, rows go only to a receiver whose certificate is trusted', async () => {
  const [good, bad] = [
    await receiver(undefined, { tls: inject('receiverCertificate') }),
    await receiver(undefined, { tls: (await issueFor('127.0.0.2')).pem }),
  ];
  const job = await addJob({ good: { webhook: { url: good.url } }, bad: { webhook: { url: bad.url } } });
  await job.send({ n: 1 });
  const webhooks = [{ output: 'bad', events: 1, problem: expect.stringMatching(/certificate/) }];
  await eventually(async () => expect(await job.status()).toMatchObject({ webhooks, deadLetters: 0 }));
  expect([good.rows(), bad.rows()]).toEqual([[{ n: 1 }], []]);
});

test('CloudEvents arrive as a batch that their SDK reads', async () => {
  const hook = await receiver();
  await (
    await addJob(
      { hook: { webhook: { url: hook.url } } },
      `'1.0' AS specversion, 'e1' AS id, '/test' AS source, 'seen' AS type, n AS data`,
    )
  ).send({ n: 7 });
  await eventually(() => expect(HTTP.toEvent(hook.requests[0])).toMatchObject([{ id: 'e1', data: 7 }]));
});

test("the hub's own addresses are refused in any spelling, and a redirect to one is not followed", async () => {
  const inner = await receiver(undefined, { host: '127.0.0.1' });
  for (const host of ['127.0.0.1', 'localhost', '2130706433', '[::ffff:127.0.0.1]']) {
    const outputs = { output: { webhook: { url: `http://${host}:${inner.port}/` } } };
    const { json } = await hub.request('POST', '/api/jobs', {
      name: unique('job'),
      query: 'SELECT n FROM telemetry',
      outputs,
    });
    expect(json).toMatchObject({ status: 400, remedy: expect.stringMatching(/TIDEGATE_WEBHOOK_ALLOW/) });
  }
  const [moved, mended] = [
    await receiver((response) => response.writeHead(307, { location: inner.url }).end()),
    await receiver(),
  ];
  const job = await addJob({ hook: { webhook: { url: moved.url } } });
  await job.send({ n: 1 });
  await eventually(async () => expect((await job.status()).webhooks).toMatchObject([{ problem: 'It answered 307.' }]));
  await job.change({ outputs: { hook: { webhook: { url: mended.url } } } });
  await eventually(() => expect(mended.rows()).toEqual([{ n: 1 }]));
  expect(inner.requests).toEqual([]);
});
