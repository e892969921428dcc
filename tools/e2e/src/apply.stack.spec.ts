import { readFileSync } from 'node:fs';
import path from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { generateKey } from '#core/credentials';
import { PACKAGE_ROOT } from '#platform/settings';
import { eventually, Hub } from '#testing';
import { scratchFolder } from './scratch.js';

const EXAMPLE = path.join(PACKAGE_ROOT, 'examples/hub.yaml');
const [DEVICE_KEY, POLICY_KEY] = [...readFileSync(EXAMPLE, 'utf8').matchAll(/key: (\S+)/g)].map(([, key]) => key);

// Pruning would take other tests' things from a shared hub.
let hub;
beforeAll(async () => void (hub = await Hub.start({ args: ['--apply', EXAMPLE] })), 180_000);
afterAll(() => hub?.remove(), 60_000);

const apply = (text, ...options) => hub.cli('apply', scratchFolder()('hub.yaml', text), ...options);
const NO_CHANGE = { code: 0, stdout: expect.stringMatching(/^Nothing changes/) };

async function applyTwice(file, ...options) {
  const { code, stdout, stderr } = await hub.cli('apply', file, ...options);
  expect(code, stderr).toBe(0);
  expect(await hub.cli('apply', file)).toMatchObject(NO_CHANGE);
  return stdout;
}

test('a hub that is ready has the fixed keys, and prints none', async () => {
  expect((await hub.get('/devices/sensor-1')).authentication.symmetricKey.primaryKey).toBe(DEVICE_KEY);
  const asBackEnd = { authorization: `Basic ${btoa(`backend:${POLICY_KEY}`)}` };
  expect((await hub.request('GET', '/twins/sensor-1', undefined, asBackEnd)).json.tags).toEqual({ floor: 2 });
  expect(hub.output).toMatch(/^\+ job means$/m);
  expect(hub.output).not.toContain(DEVICE_KEY);
  expect(await hub.cli('apply', EXAMPLE, '--prune')).toMatchObject(NO_CHANGE);
});

test('every fault is named with its line, and nothing changes', async () => {
  const { code, stderr } = await apply(`devices:
  - fine
  - id: bad id
  - id: other
    key: tooshort
  - {id: third, tags: {a.b: 1}}
streams:
  - {name: alerts, partitions: 2}
processors:
  - {name: p, module: absent.js}
  - {name: q, module: average, settings: {above: high}}
authorities:
  - {name: ca, certificate: nonsense}
jobs:
  - {name: j, query: "SELECT udf.f(1) AS v INTO alerts FROM telemetry"}
`);
  expect(code).toBe(1);
  expect([...stderr.matchAll(/hub.yaml:(\d+):/g)].map(([, line]) => Number(line))).toEqual([
    3, 5, 6, 8, 10, 11, 13, 15,
  ]);
  expect(stderr).not.toContain('tooshort');
  expect((await hub.request('GET', '/devices/fine')).status).toBe(404);
  expect(await hub.get('/api/processors')).toHaveLength(1);
});

test('each kind can be changed, and a dry run only shows that', async () => {
  const key = generateKey();
  const text = readFileSync(EXAMPLE, 'utf8')
    .replace(DEVICE_KEY, key)
    .replace(POLICY_KEY, key)
    .replace('RegistryRead', 'DataRead')
    .replace('interval: 30', 'rate: 1')
    .replace('profile: tasmota', 'profile: shelly')
    .replace('retentionDays: 30', 'retentionDays: 60')
    .replace('dataType: Decimal }', 'dataType: Decimal }\n      - { name: Note, dataType: String }')
    .replace('above: 26', 'above: 27')
    .replace('- name: means', '- name: means\n    outOfOrderSeconds: 9');
  const file = scratchFolder()('hub.yaml', text);
  expect((await hub.cli('apply', file, '--dry-run')).stdout).toMatch(/7 to change. Nothing was changed/);
  const output = await applyTwice(file);
  expect(output).toMatch(/7 changed/);
  expect(output).not.toContain(key);
  expect(await hub.get('/api/policies/backend')).toMatchObject({
    primaryKey: key,
    permissions: ['ServiceConnect', 'DataRead'],
  });
  await applyTwice(EXAMPLE);
});

test("a job's open windows are dropped only when that is allowed", async () => {
  const file = scratchFolder()('hub.yaml', readFileSync(EXAMPLE, 'utf8').replace('second, 10', 'second, 20'));
  expect(await hub.cli('apply', file)).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^Changing job means would drop its open windows[^]*--allow-loss/),
  });
  await applyTwice(file, '--allow-loss');
});

test('files beside it are read, and a change in one is seen', async () => {
  const beside = scratchFolder();
  beside('q.sql', 'SELECT udf.twice(l.most) AS v INTO alerts FROM telemetry t JOIN limits l ON t.id = l.id');
  beside('twice.js', 'function main(n) { return 2 * n; }');
  beside('limits.csv', 'id,most\na,1\n');
  beside('ca.pem', hub.ca);
  const file = beside(
    'hub.yaml',
    `authorities: [{name: own, certificate: {file: ca.pem}}]
devices: [{id: 007, caSigned: true}, {id: no, thumbprint: "${'ab:'.repeat(19)}ab"}]
jobs: [{name: joined, query: {file: q.sql}, inputs: {limits: {file: limits.csv}}, functions: {twice: {file: twice.js}}}]`,
  );
  expect(await applyTwice(file)).toMatch(/\+ device 007\n\+ device no\n/);
  beside('limits.csv', 'id,most\na,2\n');
  expect(await applyTwice(file)).toMatch(/^~ job joined/);
});

test('a route is created, changed and judged from the file', async () => {
  const device = await hub.connectedDevice();
  const routes = (condition) => `streams: [hot]
routes:
  - name: hot
    target: hot
    condition: ${condition}`;
  for (const limit of [1, 2]) {
    await applyTwice(scratchFolder()('hub.yaml', routes(`$body.n > ${limit}`)));
    await device.sendAll([{ n: 2 }, { n: 3 }]);
    await hub.caughtUp('route-hot');
  }
  await eventually(async () => expect(await hub.bodies('hot')).toEqual([{ n: 2 }, { n: 3 }, { n: 3 }]));
  expect(await apply(routes('$body.n > > 1'), '--dry-run')).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/hub.yaml:5: condition: .*Expected a value.*\n.*\n +\^\n/),
  });
});

test('--prune leaves the target of a route that the file says nothing of', async () => {
  await hub.post('/api/streams', { name: 'copies' });
  await hub.post('/api/routes', { name: 'by-hand', target: 'copies' });
  expect(await apply('streams: []\n', '--prune')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('stream copies, which the route "by-hand" writes to'),
  });
  expect(await hub.get('/api/streams/copies')).toMatchObject({ name: 'copies' });
});

test('only --prune deletes, and never what is built in', async () => {
  const sections = [
    'devices',
    'policies',
    'authorities',
    'streams',
    'consumerGroups',
    'definitions',
    'processors',
    'jobs',
    'routes',
  ];
  const empty = sections.map((section) => `${section}: []\n`).join('');
  expect((await apply(empty)).stdout).toMatch(/^Nothing changes.*\nNot in the file/);
  expect((await apply(empty, '--prune')).stderr).toMatch(/^Deleting stream hot would drop 3 events/m);
  expect(await apply(empty, '--prune', '--allow-loss')).toMatchObject({ code: 0, stderr: '' });
  const names = async (route) => (await hub.get(route)).map(({ name }) => name);
  expect(await Promise.all(['/devices', '/api/consumer-groups', '/api/policies', '/api/streams'].map(names))).toEqual([
    [],
    [],
    ['iothubowner'],
    ['hub-events', 'mqtt-messages', 'telemetry'],
  ]);
});

test('--prune with a misspelt name says how much it would drop, and changes nothing until that is allowed', async () => {
  const file = (name) => `definitions: [{name: ${name}, dataSet: {}, properties: [{name: n, dataType: Long}]}]`;
  await apply(file('Meters'));
  await hub.post('/api/events/Meters', [{ n: 1 }, { n: 2 }, { n: 3 }]);
  await hub.caughtUp((await hub.get('/api/definitions/Meters')).status.consumerGroups[0]);
  const names = async () => (await hub.get('/api/definitions')).map(({ name }) => name);
  const before = await names();

  expect(await apply(file('Metres'), '--prune', '--dry-run')).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/- definition Meters\n {4}drops 3 rows and 3 events\n[^]*needs --allow-loss/),
  });
  const { changes } = JSON.parse((await apply(file('Metres'), '--prune', '--dry-run', '--json')).stdout);
  expect(changes.filter(({ loss }) => loss)).toMatchObject([{ name: 'Meters', loss: { rows: 3, events: 3 } }]);
  expect(await apply(file('Metres'), '--prune')).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^Deleting definition Meters would drop 3 rows and 3 events.\n.*--allow-loss/),
  });
  expect(await apply(file('Meters').replace('dataSet: {}, ', ''), '--dry-run')).toMatchObject({
    stdout: expect.stringContaining('drops 3 rows of the removed data set'),
  });
  expect(await names()).toEqual(before);

  expect(await apply(file('Metres'), '--prune', '--allow-loss')).toMatchObject({ code: 0 });
  expect(await names()).toEqual(['Metres']);
});
