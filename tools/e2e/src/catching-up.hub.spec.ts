import { expect, test } from 'vitest';
import { eventually, range } from '#testing';
import { useSharedHub } from '#testing/vitest';

const hub = useSharedHub();
const [POSTS, A_POST] = [40, 1000];

test('many jobs with old backlogs take turns, and each has every event once', async () => {
  const stream = await hub.addStream();
  for (const post of range(POSTS))
    await hub.post(
      `/api/streams/${stream}/events`,
      range(A_POST).map((n) => ({ id: post * A_POST + n, n, padding: 'x'.repeat(200) })),
    );
  // Its row says that the events are old enough to be more than a burst.
  const clock = await hub.addJob('SELECT COUNT(*) AS n FROM feed GROUP BY SessionWindow(second, 5, 60)');
  await clock.send({});
  await clock.rows(1);

  const addJobs = (query) => Promise.all(range(6).map(() => hub.addJob(query, { inputs: { backlog: { stream } } })));
  const [filters, sums] = await Promise.all([
    addJobs('SELECT id FROM backlog WHERE n = 999'),
    addJobs('SELECT COUNT(*) AS events, SUM(id) AS total FROM backlog GROUP BY TumblingWindow(millisecond, 100)'),
  ]);
  const events = POSTS * A_POST;
  for (const { name } of [...filters, ...sums]) await hub.caughtUp(name);
  await eventually(async () => {
    for (const { output } of filters) {
      const ids = (await hub.bodies(output)).map(({ id }) => id).sort((a, b) => a - b);
      expect(ids).toEqual(range(POSTS).map((post) => post * A_POST + 999));
    }
    for (const { output } of sums) {
      const totals = (await hub.bodies(output)).reduce(([a, b], row) => [a + row.events, b + row.total], [0, 0]);
      expect(totals).toEqual([events, (events * (events - 1)) / 2]);
    }
  });
  for (const { route } of [...filters, ...sums]) await hub.call('DELETE', route);
});
