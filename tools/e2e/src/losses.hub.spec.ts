import { once } from 'node:events';
import http from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { eventually } from '#testing';
import { useSharedHub } from '#testing/vitest';
import { scratchFolder } from './scratch.js';

const hub = useSharedHub();
const N = { name: 'n', dataType: 'Long' };
const EVENTS = [{ n: 1 }, { n: 2 }];
const AN_INSTANT_IN_DAYS = 1e-8;

/** The command is refused with the count, and then done with `--allow-loss`. */
async function expectAsking(words, lost, isStillThere) {
  expect(await hub.cli(...words)).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(new RegExp(`would drop ${lost}.*\\nNothing was changed.*--allow-loss`)),
  });
  expect(await isStillThere()).toBe(true);
  expect(await hub.cli(...words, '--allow-loss')).toMatchObject({ code: 0, stdout: expect.stringContaining(lost) });
  expect(await isStillThere()).toBe(false);
}

const exists = (route) => async () => (await hub.request('GET', route)).status === 200;

async function filledSet() {
  const set = await hub.define([N]);
  await set.post(EVENTS);
  await set.caughtUp();
  return set;
}

test('deleting what is empty needs nothing', async () => {
  const [stream, set] = [await hub.addStream(), await hub.define([N])];
  expect(await hub.cli('stream', 'delete', stream)).toMatchObject({ code: 0, stdout: `Deleted stream ${stream}.\n` });
  expect(await hub.cli('definition', 'delete', set.name)).toMatchObject({ code: 0 });
});

test('a stream with events, and a definition with rows, are deleted only when that is allowed', async () => {
  const [stream, set] = [await hub.addStream(), await filledSet()];
  await hub.post(`/api/streams/${stream}/events`, EVENTS);
  await expectAsking(['stream', 'delete', stream], '2 events', exists(`/api/streams/${stream}`));
  await expectAsking(['definition', 'delete', set.name], '2 rows and 2 events', exists(set.route));
});

test('what cannot be deleted says that, and does not ask', async () => {
  expect((await hub.cli('stream', 'delete', 'telemetry')).stderr).toMatch(/^A built-in stream/);
  expect((await hub.cli('stream', 'delete', (await filledSet()).name)).stderr).toMatch(/^The stream belongs to/);
  expect((await hub.cli('job', 'delete', 'absent')).stderr).toMatch(/^There is no job/);
});

test('an import that removes a data set asks before it changes any definition', async () => {
  const [other, set] = [await hub.define([N]), await filledSet()];
  const changed = [
    { ...other.view, folder: 'Moved' },
    { ...set.view, dataSet: null },
  ];
  const file = scratchFolder()('definitions.json', JSON.stringify(changed));
  const isUnchanged = async () => !(await hub.get(other.route)).folder && (await exists(`/odata/${set.name}`)());
  await expectAsking(['definition', 'import', file], '2 rows of the removed data set', isUnchanged);
});

test('a shorter retention loses only what is older', async () => {
  const set = await filledSet();
  const lossAt = (retentionDays) =>
    hub.post('/api/losses', {
      kind: 'definition',
      name: set.name,
      change: { ...set.view, retentionDays, dataSet: { retentionDays } },
    });
  expect(await lossAt(1)).toEqual({ rows: 0, summaries: 0, events: 0, deadLetters: 0, webhookRows: 0, summary: null });
  expect(await lossAt(AN_INSTANT_IN_DAYS)).toMatchObject({ rows: 2, events: 2 });
});

test("a job's dead letters and its webhook's unsent rows are dropped only when that is allowed", async () => {
  const server = http.createServer((_, response) => response.writeHead(503).end());
  await once(server.listen(0, '127.0.0.2'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const outputs = { hook: { webhook: { url: `http://127.0.0.2:${server.address().port}/` } } };
  const job = await hub.addJob('SELECT CAST(n AS bigint) AS n INTO hook FROM feed', { outputs });
  const letters = async () => (await hub.deadLetters(job.name)).length;

  await job.send([...EVENTS, { n: 'text' }]);
  await eventually(async () => expect(await letters()).toBe(1));
  await expectAsking(
    ['dead-letter', 'delete', '--group', job.name],
    '1 dead letter',
    async () => (await letters()) > 0,
  );
  await job.send([{ n: 'text' }]);
  await expectAsking(['job', 'delete', job.name], '1 dead letter and 2 unsent webhook rows', exists(job.route));
});
