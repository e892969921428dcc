import { expect, test } from 'vitest';
import { eventually, range } from '#testing';
import { useSharedHub } from '#testing/vitest';

const hub = useSharedHub();
const [SECONDS, SOURCES, A_POST] = [40, 5, 100];
const START_MS = Date.UTC(2020, 0);

/** The hub of the tests cuts a backlog into portions of 200 events. */
async function jobOnBacklog(query, eventAt) {
  const feed = await hub.addStream();
  for (const second of range(SECONDS))
    await hub.post(
      `/api/streams/${feed}/events?partitionKey=sender-${second % 7}`,
      range(A_POST).map((n) => eventAt(second, n)),
    );
  // The events are a backlog only once the log is known to be complete after them.
  const clock = await hub.addJob('SELECT COUNT(*) AS n FROM feed GROUP BY TumblingWindow(millisecond, 1)');
  await clock.send({});
  await clock.rows(1);
  return hub.addJob(query, { inputs: { backlog: { stream: feed } } });
}

test('a GROUP BY across partitions has its backlog digested in portions, and a bad event in one is a dead letter', async () => {
  const job = await jobOnBacklog(
    'SELECT source, COUNT(*) AS events, SUM(CAST(value AS bigint)) AS total FROM backlog GROUP BY source, TumblingWindow(millisecond, 100)',
    (second, n) => ({ source: n % SOURCES, value: second === 30 && n === 0 ? 'broken' : second }),
  );
  await hub.caughtUp(job.name);
  const totalsOf = (rows, source) =>
    rows.filter((row) => row.source === source).reduce(([a, b], row) => [a + row.events, b + row.total], [0, 0]);
  await eventually(async () => {
    const rows = await hub.bodies(job.output);
    expect(range(SOURCES).map((source) => totalsOf(rows, source))).toEqual([
      [799, 15_570],
      ...range(SOURCES - 1).map(() => [800, 15_600]),
    ]);
  });
  expect(await hub.deadLetters(job.name)).toMatchObject([{ body: { value: 'broken' } }]);
  expect((await job.status()).sharedEvents).toBeGreaterThan(SECONDS * A_POST * 0.5);
  expect((await hub.get(job.route)).plan.why).toMatch(/two phases/);
});

test('so has one under TIMESTAMP BY, which goes on with live events afterwards', async () => {
  const job = await jobOnBacklog(
    'SELECT COUNT(*) AS events FROM backlog TIMESTAMP BY time GROUP BY TumblingWindow(second, 1)',
    (second, n) => ({ time: new Date(START_MS + second * 1000 + n + 1) }),
  );
  await hub.caughtUp(job.name);
  const { inputs } = await hub.get(job.route);
  await hub.post(`/api/streams/${inputs.backlog.stream}/events`, { time: new Date(START_MS) });
  await hub.caughtUp(job.name);
  const { steps, sharedEvents } = await job.status();
  expect(steps[0]).toMatchObject({ in: SECONDS * A_POST + 1, failed: 0 });
  expect(sharedEvents).toBeGreaterThan(SECONDS * A_POST * 0.5);
});
