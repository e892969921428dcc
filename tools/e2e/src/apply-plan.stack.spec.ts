// What the hub makes of a file. Each test leaves the hub as it found it.
import kafkajs from 'kafkajs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { parse } from 'yaml';
import { labelOf } from '#core/api';
import { generateKey } from '#core/credentials';
import { eventually, Hub } from '#testing';

const KEY = generateKey();
const OTHER = generateKey();
const QUERY = 'SELECT * INTO Alerts FROM telemetry';
const READINGS = '{name: Readings, folder: A, dataSet: {}, properties: [{name: v, dataType: Long}]}';
const BASE = `
streams: [alerts]
definitions: [${READINGS}]
devices:
  - {id: a, status: disabled, key: ${KEY}, tags: {floor: 1}, modules: [m]}
  - {id: plug, profile: tasmota, topic: k}
consumerGroups: [{name: archive, stream: Readings}]
processors: [{name: fans, module: average, settings: {above: 1}}]
jobs: [{name: copy, query: ${QUERY}, timeZone: Asia/Tokyo}]
routes: [{name: all, target: alerts}]
policies: [{name: app, permissions: [Manage, DataRead], key: ${KEY}}]`;

let hub;
let admin;
const apply = (text, options, headers) => hub.request('POST', '/api/apply', { file: parse(text), ...options }, headers);
const state = async () => ({
  ...(await hub.get('/api/export?secrets=true')),
  topics: (await admin.listTopics()).sort(),
});

beforeAll(async () => {
  hub = await Hub.start();
  admin = new kafkajs.Kafka({ ...hub.kafka.options, logLevel: 0 }).admin();
  expect((await apply(BASE)).json).toMatchObject({ applied: true });
  await hub.post('/api/events/Readings', [{ v: 1 }]);
}, 180_000);
afterAll(() => Promise.all([admin?.disconnect(), hub?.remove()]), 60_000);

async function planOf(text, options) {
  const { json } = await apply(text, { dryRun: true, ...options });
  expect(json.faults).toBeUndefined();
  const detail = ({ member, from, to }) =>
    from === undefined ? member : `${member}: ${JSON.stringify(from)} -> ${JSON.stringify(to)}`;
  return json.changes.map((change) =>
    [`${change.action} ${labelOf(change)}`, ...(change.differences ?? []).map(detail)].join(' | '),
  );
}

test.each([
  BASE,
  'devices: [a, {id: plug, profile: tasmota, topic: k}]',
  `devices: [{id: a, key: ${KEY}, tags: {floor: 1, gone: null}, desired: {}, modules: [m]}]`,
  'devices: [{id: a, key: {env: ANY}}]',
  'policies: [{name: app, permissions: [DataRead, Manage, Manage]}]',
  'streams: [alerts, {name: telemetry, partitions: 4}]',
  'definitions: [{name: Readings, folder: /A/, dataSet: {}, properties: [{dataType: Long, name: v}]}]',
  `jobs: [{name: copy, query: ${QUERY}, policy: exact, timeZone: Asia/Tokyo, outputs: {alerts: {stream: alerts}}, start: latest}]`,
  'routes: [{name: all, target: alerts, condition: "true"}]',
])('file %# changes nothing', async (text) => expect(await planOf(text)).toEqual([]));

test.each([
  ['devices: [{id: b, modules: [m]}]', ['create device b', 'create module b/m']],
  [
    `devices: [{id: a, key: ${OTHER}, status: enabled, tags: {}}]`,
    ['update device a | status: "disabled" -> "enabled" | key | tags.floor'],
  ],
  ['devices: [plug]', ['update device plug | profile: {"name":"tasmota"} -> null | topic: "k" -> null']],
  [`policies: [{name: app, permissions: [Manage, DataRead], key: ${OTHER}}]`, ['update policy app | key']],
  ['streams: [{name: alerts, retentionDays: 30}]', ['update stream alerts | retentionDays: 7 -> 30']],
  ['processors: [{name: fans, module: average}]', ['update processor fans | settings.above']],
  [`jobs: [{name: copy, query: ${QUERY}}]`, ['update job copy | timeZone: "Asia/Tokyo" -> "UTC"']],
  [
    `jobs: [{name: copy, query: ${QUERY}, timeZone: Asia/Tokyo, inputs: {telemetry: {stream: telemetry, partitionKey: id}}}]`,
    ['update job copy | inputs.telemetry.partitionKey'],
  ],
  [
    `definitions: [${READINGS.replace('folder: A, ', '').replace('Long', 'Decimal')}]`,
    ['update definition Readings | properties.v.dataType: "Long" -> "Decimal" | folder: "A" -> null'],
  ],
  ['routes: [{name: hot, target: hot}]\nstreams: [hot]', ['create stream hot', 'create route hot']],
  [
    `definitions: [{name: B, dataSet: {}, feeds: [{stream: A}], properties: &p [{name: v, dataType: Long}]}, {name: A, dataSet: {}, properties: *p}]
jobs: [{name: j, query: SELECT t.v INTO alerts FROM telemetry t JOIN A ON t.v = A.v}]`,
    ['create definition A', 'create definition B', 'create job j'],
  ],
  ['{}', [], true],
  ['devices: [a]', ['delete module a/m', 'delete device plug'], true],
  ['devices: []', ['delete device a', 'delete device plug'], true],
  ['policies: []', ['delete policy app'], true],
  [
    'streams: []\njobs: []\nroutes: []\nconsumerGroups: [copy]',
    ['delete route all', 'delete job copy', 'delete group archive', 'create group copy', 'delete stream alerts'],
    true,
  ],
])('a dry run of file %# shows its changes, and leaves no trace', async (text, expected, prune = false) => {
  const before = await state();
  expect(await planOf(text, { prune })).toEqual(expected);
  await eventually(async () => expect(await state()).toEqual(before));
});

test.each(
  [
    ['device: []', 'device', /Did you mean "devices"/],
    ['devices:', 'devices', /Expected a list/],
    ['devices: [{id: a, tag: {}}]', 'devices.0.tag', /Did you mean "tags"/],
    ['devices: [{id: a, key: }]', 'devices.0.key', /Expected a key/],
    ['devices: [{id: b, key: {env: K}}]', 'devices.0.key', /K is not set/],
    [`devices: [{id: a, key: ${KEY}, caSigned: true}]`, 'devices.0', /only one kind/],
    ['devices: [{id: b, authority: none, modules: [m]}]', 'devices.0.authority', /no CA "none"/],
    ['devices: [a/m]', 'devices.0.id', /"modules"/],
    ['devices: [a, b, a]', 'devices.2', /file has another device/],
    [
      'streams: [{name: s, retentionDays: "30"}]\nroutes: [{name: r, target: s}]',
      'streams.0.retentionDays',
      /without quotes/,
    ],
    ['streams: [{name: alerts, partitions: 8}]', 'streams.0.partitions', /fixed at creation/],
    ['streams: [Readings]', 'streams.0', /stream or definition named "Readings" exists/],
    ['consumerGroups: [archive]', 'consumerGroups.0.stream', /fixed at creation/],
    ['processors: [{name: copy, module: logging}]', 'processors.0', /Consumer group "copy" exists/],
    ['processors: [{name: absent}]', 'processors.0.module', /neither built in/],
    [
      'processors: [{name: p, module: average, settings: {target: plug}}]',
      'processors.0.settings.topic',
      /tasmota profile/,
    ],
    [
      'devices: [{id: new, profile: shelly}]\nprocessors: [{name: p, module: average, settings: {target: new}}]',
      'processors.0.settings.topic',
      /shelly profile/,
    ],
    ['policies: [{name: iothubowner, permissions: [Manage]}]', 'policies.0.name', /TIDEGATE_OWNER_KEY/],
    ['policies: [{name: p, permissions: [Manage], key: short}]', 'policies.0.key', /Expected a key/],
    [`policies: [{name: p, permissions: [Manage], primaryKey: ${KEY}}]`, 'policies.0.primaryKey', /called "key"/],
    ['routes: [{name: r, target: alert}]', 'routes.0.target', /Did you mean "alerts"/],
    ['routes: [{name: r, target: telemetry}]', 'routes.0.target', /Only devices write/],
    ['consumerGroups: [route-r]\nroutes: [{name: r, target: alerts}]', 'routes.0', /Consumer group "route-r" exists/],
    ['jobs: [{name: j, query: q, outputs: {o: alerts}}]', 'jobs.0.outputs.o', /one of stream, definition/],
    ['jobs: [{name: j, query: SELEC}]', 'jobs.0.query', /SELEC/],
    ['jobs: [{name: j, query: SELECT * INTO alerts FROM alerts}]', 'jobs.0', /never end/],
    [`definitions: [${READINGS.replace('Long', 'Boolean')}]`, 'definitions.0', /Cannot update definition Readings/],
    ['definitions: []', 'definitions', /definition Readings, which the group "archive" reads/, true],
    ['streams: []\njobs: []', 'streams', /stream alerts, which the route "all" writes to/, true],
    ['streams: []\nroutes: []', 'streams', /stream alerts, which the job "copy" writes to/, true],
    [`streams: []\nroutes: []\njobs: [{name: copy, query: ${QUERY}}]`, 'jobs.0.outputs.Alerts', /No stream/, true],
  ].map(([text, member, message, prune = false], index) => ({ index, text, member, message, prune })),
)('file $index is refused at $member, also in a dry run', async ({ text, member, message, prune }) => {
  for (const dryRun of [true, false]) {
    const { json } = await apply(text, { prune, dryRun });
    expect(json.faults).toEqual([{ member, message: expect.stringMatching(message) }]);
  }
});

test('a file with one refused change makes none of its others, in Postgres or in Kafka', async () => {
  const before = await state();
  const { status } = await apply(
    `streams: [fresh, {name: alerts, retentionDays: 1}]
devices: [another]
jobs: [{name: renamed, query: ${QUERY}}]
definitions: [{name: Fresh, properties: [{name: v, dataType: Long}]}, ${READINGS.replace('Long', 'Boolean')}]`,
    { prune: true, allowLoss: true },
  );
  expect(status).toBe(400);
  await eventually(async () => expect(await state()).toEqual(before));
  const resources = [{ type: 2, name: 'tidegate.alerts', configNames: ['retention.ms'] }];
  const [{ configEntries }] = (await admin.describeConfigs({ resources })).resources;
  expect(Number(configEntries[0].configValue)).toBe(7 * 86_400_000);
});

test('a version of a definition that a dry run has made is forgotten', async () => {
  const withProperty = (name) =>
    `definitions: [${READINGS.replace('}]', `}, {name: ${name}, dataType: Long}]`).replace('Readings', 'Growing')}]
jobs: [{name: j, query: SELECT t.v INTO alerts FROM telemetry t JOIN Growing g ON t.v = g.v}]`;
  await apply(`definitions: [${READINGS.replace('Readings', 'Growing')}]`);
  await planOf(withProperty('tried'));
  await apply(withProperty('real'));
  expect((await hub.get('/api/definitions/Growing')).properties.map(({ name }) => name)).toEqual(['v', 'real']);
  await apply(BASE, { prune: true });
});

test("an export is no change, also with a route to a definition's stream and one to a deleted stream", async () => {
  const gone = await hub.addStream();
  await hub.post('/api/routes', { name: 'waiting', target: gone, condition: 'false' });
  await hub.call('DELETE', `/api/streams/${gone}`);
  const { stream } = (await hub.get('/api/definitions/Readings')).status;
  await hub.post('/api/routes', { name: 'direct', target: stream, condition: 'false' });
  const { file } = await hub.get('/api/export');
  expect(file.routes).toContainEqual(expect.objectContaining({ name: 'direct', target: 'Readings' }));
  expect(await hub.post('/api/apply', { file, prune: true })).toMatchObject({ changes: [] });
  await apply(BASE, { prune: true });
});

test('only the losses that are listed are allowed', async () => {
  const text = 'definitions: []\nconsumerGroups: []';
  expect((await apply(text, { prune: true, allowLoss: ['stream alerts'] })).json).toMatchObject({
    applied: false,
    changes: [{ name: 'archive' }, { name: 'Readings', loss: { events: 1 } }],
  });
  expect(await planOf(BASE)).toEqual([]);
});

test('a change of tags does not touch the desired properties', async () => {
  const before = await hub.get('/twins/a');
  await apply('devices: [{id: a, tags: {floor: 2}, desired: {}}]');
  expect(await hub.get('/twins/a')).toMatchObject({ tags: { floor: 2 }, properties: before.properties });
  await apply(BASE);
});

test('a policy can do through a file only what it can do through the routes', async () => {
  const statusAs = async (permissions, request) => {
    const { name, primaryKey } = await hub.post('/api/policies', { name: 'limited', permissions });
    const { status } = await request({ authorization: `Basic ${btoa(`${name}:${primaryKey}`)}` });
    await hub.call('DELETE', '/api/policies/limited');
    return status;
  };
  const applying = (text) => (headers) => apply(text, { dryRun: true }, headers);
  const exporting = (headers) => hub.request('GET', '/api/export', undefined, headers);
  const registry = ['RegistryRead', 'RegistryWrite'];
  expect([
    await statusAs(registry, applying('devices: [x]')),
    await statusAs(registry, applying('devices: [x]\npolicies: []')),
    await statusAs(['RegistryWrite'], applying('devices: [x]')),
    await statusAs(['Manage'], applying('devices: [x]')),
    await statusAs(['Manage'], applying('streams: [alerts]')),
    await statusAs(['Manage'], exporting),
    await statusAs(['Manage', 'RegistryRead'], exporting),
  ]).toEqual([200, 403, 403, 403, 200, 403, 200]);
});

test('the audit names each change of a real run, and nothing of a dry one', async () => {
  await apply('devices: [{id: audited, modules: [m]}]');
  await planOf('devices: [tried]');
  expect((await hub.get('/api/audit?limit=1'))[0]).toMatchObject({
    policy: 'iothubowner',
    path: '/api/apply',
    names: ['create device audited', 'create module audited/m'],
    status: 200,
  });
  await apply(BASE, { prune: true });
});

test('files that are applied at once take turns', async () => {
  const files = ['x', 'y', 'z'].map((name) => `devices: [${name}1, ${name}2]\nconsumerGroups: [${name}]`);
  const answers = await Promise.all(files.map((text) => apply(text, { prune: true })));
  expect(answers.map(({ json }) => json.applied)).toEqual([true, true, true]);
  const { devices, consumerGroups } = (await state()).file;
  expect(devices.map(({ id }) => id)).toEqual(consumerGroups.flatMap(({ name }) => [`${name}1`, `${name}2`]));
  expect(consumerGroups).toHaveLength(1);
  await apply(BASE, { prune: true });
});

test('one file holds 10,000 devices, and a fault in the last leaves none', async () => {
  const devices = Array.from({ length: 10_000 }, (_, index) => ({ id: `many-${index}`, tags: { index } }));
  const count = async () => (await hub.get('/statistics/devices')).totalDeviceCount;
  const before = await count();
  const refused = await hub.request('POST', '/api/apply', {
    file: { devices: [...devices, { id: 'last', tags: { 'a.b': 1 } }] },
  });
  expect([refused.json.faults.length, await count()]).toEqual([1, before]);
  expect((await hub.post('/api/apply', { file: { devices } })).changes).toHaveLength(10_000);
  expect((await hub.post('/api/apply', { file: { devices } })).changes).toEqual([]);
}, 120_000);
