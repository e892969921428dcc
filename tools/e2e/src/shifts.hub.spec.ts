import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { PACKAGE_ROOT } from '#platform/settings';
import { eventually, typed } from '#testing';
import { useSharedHub } from '#testing/vitest';

const hub = useSharedHub();
const [QUERY, EVENTS] = ['oee.sql', 'machines.csv'].map((name) => `${PACKAGE_ROOT}/examples/${name}`);
const rounded = (share) => Math.round(share * 1000) / 1000;

// These are read off the file. A machine makes 120 parts an hour at its full speed.
const SHIFTS = [
  ['early', '2026-03-28T14:00:00.0000000+01:00', { hours: 8, running: 8, parts: 900, rejects: 18 }],
  ['late', '2026-03-28T22:00:00.0000000+01:00', { hours: 8, running: 7, parts: 756, rejects: 27 }],
  ['night', '2026-03-29T06:00:00.0000000+02:00', { hours: 7, running: 6, parts: 400 + 284, rejects: 4 + 5 }],
  ['night', '2026-10-25T06:00:00.0000000+01:00', { hours: 9, running: 8, parts: 900, rejects: 9 }],
].map(([Shift, Until, { hours, running, parts, rejects }]) => ({
  Machine: 'press-1',
  Shift,
  Until,
  Hours: hours,
  Availability: rounded(running / hours),
  Performance: rounded(parts / 120 / running),
  Quality: rounded(1 - rejects / parts),
  Oee: rounded((parts - rejects) / 120 / hours),
}));

test("the example gives each shift's OEE in Berlin, on both nights when the clocks change", async () => {
  const input = ['--input', `Machines=${EVENTS}`];
  const { code, stdout, stderr } = await hub.cli('sql', 'run', QUERY, ...input, '--time-zone', 'Europe/Berlin');
  const rows = stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect([code, stderr, rows]).toEqual([0, '', SHIFTS]);
  expect(rows[1].Availability).toBe(0.875);
});

test('as a job it gives the same, though it is stopped in the middle of a shift', async () => {
  const set = await hub.define(
    ['Machine String', 'At DateTime', 'State String', 'Made Integer', 'Rejected Integer'].map((each) => typed(each)),
  );
  const output = await hub.addStream({ partitions: 1 });
  const job = await hub.addJob(readFileSync(QUERY, 'utf8'), {
    inputs: { Machines: { stream: set.name } },
    outputs: { oee: { stream: output } },
    timeZone: 'Europe/Berlin',
  });
  const [header, ...lines] = readFileSync(EVENTS, 'utf8').trim().split('\n');
  const post = async (some) =>
    expect(
      (await set.post([header, ...some].join('\n'), 'partitionKey=press-1', { 'content-type': 'text/csv' })).status,
    ).toBeLessThan(300);
  await post(lines.slice(0, 3));
  await hub.caughtUp(job.name);
  await hub.post(`${job.route}/stop`);
  // The last event spares the wait for silence.
  await post([...lines.slice(3), 'press-1,2026-10-25T07:00:00+01:00,off,,']);
  await hub.post(`${job.route}/start`);
  await eventually(async () => expect(await hub.bodies(output)).toEqual(SHIFTS));
  expect((await hub.cli('job', 'show', job.name)).stdout).toMatch(/Time zone: +Europe.Berlin[^]*Dead letters: +0/);
});
