import { expect, test } from 'vitest';
import { planQuery } from '#languages/stream-sql';
import { describeChange, shown } from './describe.js';
import { parseHubFile } from './hub-file.js';
import { planChanges } from './plan.js';
import { callsFor, entryFor } from './requests.js';
import { parseYaml } from './yaml-source.js';

const stream = (name, more) => ({ name, partitions: 4, retentionDays: 7, ...more });
const device = (id, moduleId) => ({
  id,
  moduleId,
  status: 'disabled',
  authentication: { type: 'sas', symmetricKey: { primaryKey: 'SECRET' }, x509Thumbprint: {} },
  tags: { floor: 1 },
  properties: { desired: { $version: 3, $metadata: {} } },
});
const QUERY = 'SELECT * INTO Alerts FROM telemetry';

const HUB = {
  authorities: [],
  streams: [stream('telemetry'), stream('alerts'), stream('set.1', { definition: 'Readings' })],
  definitions: [
    {
      format: 1,
      name: 'Readings',
      retentionDays: 7,
      partitions: 4,
      folder: 'A',
      properties: [{ name: 'v', dataType: 'Long' }],
      status: {},
    },
  ],
  devices: [device('a'), device('a', 'm'), { ...device('plug'), topicProfile: { name: 'tasmota', topic: 'k' } }],
  groups: [
    { name: 'archive', kind: 'reader', stream: 'set.1', partitions: [] },
    { name: 'copy', kind: 'job', stream: 'telemetry', partitions: [] },
  ],
  processors: [{ name: 'fans', module: 'average', stream: 'telemetry', consumerGroup: 'fans', settings: { above: 1 } }],
  jobs: [
    {
      name: 'copy',
      query: QUERY,
      inputs: { telemetry: { stream: 'telemetry' } },
      outputs: { Alerts: { stream: 'alerts' } },
      functions: {},
      timeZone: 'Asia/Tokyo',
    },
  ],
  routes: [{ name: 'all', source: 'telemetry', condition: 'true', target: 'alerts' }],
  policies: [{ name: 'iothubowner' }, { name: 'app', permissions: ['Manage', 'DataRead'], primaryKey: 'SECRET' }],
};

const missing = (name) => {
  throw new Error(`${name} is not there`);
};

function plan(text, options) {
  const parsed = parseHubFile(parseYaml(text, 'hub.yaml').value, {
    file: missing,
    formatOf: missing,
    variable: missing,
  });
  if (parsed.faults) return parsed;
  return planChanges(parsed.file, HUB, {
    planQuery: ({ query }) =>
      planQuery(query, { maxSqlBytes: 1000, maxSqlDepth: 20, locale: {}, isKeyedByDevice: () => false }),
    ...options,
  });
}

function difference(text, options) {
  const { changes, faults } = plan(text, options);
  expect(faults).toEqual([]);
  return changes.map((change) => describeChange(shown(change)).replaceAll('\n    ', ' | '));
}

test.each([
  'devices: [a, {id: plug, profile: tasmota, topic: k}]',
  'devices: [{id: a, key: SECRET, tags: {floor: 1, gone: null}, desired: {}, modules: [m]}]',
  'policies: [{name: app, permissions: [DataRead, Manage, Manage]}]',
  'streams: [alerts, {name: telemetry, partitions: 4}]',
  'consumerGroups: [{name: archive, stream: Readings}]',
  'definitions: [{name: Readings, folder: /A/, properties: [{dataType: Long, name: v}]}]',
  `jobs: [{name: copy, query: ${QUERY}, timeZone: Asia/Tokyo, outputs: {alerts: {stream: alerts}}, start: latest}]`,
  'routes: [{name: all, target: alerts, condition: true}]',
])('%s changes nothing', (text) => expect(difference(text)).toEqual([]));

test.each([
  ['devices: [{id: b, modules: [m]}]', ['+ device b', '+ module b/m']],
  [
    'devices: [{id: a, key: OTHER, status: enabled, tags: {}}]',
    ['~ device a | key changes | status: disabled -> enabled | tags.floor changes'],
  ],
  ['devices: [plug]', ['~ device plug | profile: {"name":"tasmota"} -> none | topic: k -> none']],
  ['policies: [{name: app, permissions: [Manage, DataRead], key: OTHER}]', ['~ policy app | key changes']],
  ['streams: [{name: alerts, retentionDays: 30}]', ['~ stream alerts | retentionDays: 7 -> 30']],
  ['processors: [{name: fans, module: average}]', ['~ processor fans | settings.above changes']],
  [`jobs: [{name: copy, query: ${QUERY}}]`, ['~ job copy | timeZone: Asia/Tokyo -> UTC']],
  [
    `jobs: [{name: copy, query: ${QUERY}, timeZone: Asia/Tokyo, inputs: {telemetry: {stream: telemetry, partitionKey: id}}}]`,
    ['~ job copy | inputs.telemetry.partitionKey changes'],
  ],
  [
    'definitions: [{name: Readings, properties: [{name: v, dataType: Decimal}]}]',
    ['~ definition Readings | folder: A -> none | properties.v.dataType: Long -> Decimal'],
  ],
  ['routes: [{name: hot, target: hot}]\nstreams: [hot]', ['+ stream hot', '+ route hot']],
  [
    'definitions: [{name: B, feeds: [{stream: A}], properties: &p [{name: v, dataType: Long}]}, {name: A, properties: *p}]',
    ['+ definition A', '+ definition B'],
  ],
])('%s', (text, expected) => expect(difference(text)).toEqual(expected));

test.each([
  ['{}', []],
  ['devices: [a]', ['- module a/m', '- device plug']],
  ['devices: []', ['- device a', '- device plug']],
  ['policies: []', ['- policy app']],
  [
    'streams: []\njobs: []\nroutes: []\nconsumerGroups: [copy]',
    ['- route all', '- job copy', '- group archive', '+ group copy', '- stream alerts'],
  ],
])('pruning by %j', (text, expected) => expect(difference(text, { prune: true })).toEqual(expected));

const job = (members) => `jobs: [{name: j, query: q, ${members}}]`;

test.each(
  [
    ['device: []', 'device', /Did you mean "devices"/],
    ['devices:', 'devices', /Expected a list/],
    ['devices: [{id: a, key: }]', 'devices.0.key', /Expected text/],
    ['devices: [{id: a, key: {env: K}}]', 'devices.0.key', /K is not there/],
    ['devices: [{id: a, key: k, caSigned: true}]', 'devices.0', /only one kind/],
    ['devices: [{id: a, key: k, authority: factory}]', 'devices.0', /only one kind/],
    [job('outputs: {o: {webhook: {url: {env: HOOK}}}}'), 'jobs.0.outputs.o.webhook.url', /HOOK is not there/],
    [
      job('outputs: {o: {webhook: {url: u, headers: {a: {file: f}}}}}'),
      'jobs.0.outputs.o.webhook.headers.a',
      /f is not there/,
    ],
    [job('outputs: {o: alerts}'), 'jobs.0.outputs.o', /Expected {stream: NAME}/],
    [job('inputs: {r: {file: r.csv, decimal: coma}}'), 'jobs.0.inputs.r.decimal', /comma/],
    ['streams: [{name: s, retentionDays: "30"}]', 'streams.0.retentionDays', /without quotes/],
    ['devices: [a/m]', 'devices.0.id', /"modules"/],
    ['devices: [a, b, a]', 'devices.2', /file has another device/],
    ['streams: [{name: alerts, partitions: 8}]', 'streams.0.partitions', /fixed at creation/],
    ['streams: [Readings]', 'streams.0', /hub has another stream or definition/],
    ['consumerGroups: [archive]', 'consumerGroups.0.stream', /fixed at creation/],
    ['processors: [{name: copy}]', 'processors.0', /hub has another consumer group/],
    ['policies: [{name: iothubowner, permissions: [Manage]}]', 'policies.0.name', /TIDEGATE_OWNER_KEY/],
    ['routes: [{name: r, target: alert}]', 'routes.0.target', /Did you mean "alerts"/],
    ['consumerGroups: [route-r]\nroutes: [{name: r, target: alerts}]', 'routes.0', /file has another consumer group/],
    ['routes: [{name: r, target: telemetry}]', 'routes.0.target', /built in/],
    ['jobs: [{name: j, query: SELEC}]', 'jobs.0.query', /SELEC/],
    ['jobs: [{name: j, query: SELECT * INTO alerts FROM alerts}]', 'jobs.0.query', /never end/],
    [`jobs: [{name: j, query: ${QUERY}, inputs: {feed: {stream: alerts}}}]`, 'jobs.0.inputs.feed', /does not use it/],
    ['definitions: []', 'definitions', /"archive" reads/, { prune: true }],
    ['streams: []\njobs: []', 'streams', /stream alerts, which the route "all" writes to/, { prune: true }],
    ['streams: []\nroutes: []', 'streams', /stream alerts, which the job "copy" writes to/, { prune: true }],
    [`streams: []\nroutes: []\njobs: [{name: copy, query: ${QUERY}}]`, 'jobs.0.query', /No stream/, { prune: true }],
  ].map(([text, path, message, options]) => ({ text, path, message, options })),
)('$text is refused', ({ text, path, message, options }) => {
  expect(plan(text, options).faults.map((fault) => [fault.path.join('.'), fault.message])).toEqual([
    [path, expect.stringMatching(message)],
  ]);
});

test('a change of tags does not send the desired properties again', () => {
  const [change] = plan('devices: [{id: a, tags: {floor: 2}, desired: {}}]').changes;
  expect(entryFor(change)).toMatchObject({ tags: { floor: 2 }, properties: undefined });
});

test('a definition is pruned before the one that feeds it', () => {
  const hub = { ...HUB, definitions: [{ name: 'A' }, { name: 'B', feeds: [{ stream: 'A' }] }] };
  expect(planChanges({ definitions: [] }, hub, { prune: true }).changes.map(({ name }) => name)).toEqual(['B', 'A']);
});

test.each([
  [{ routes: [{ name: 'r', target: 'set.1' }] }, 'route "r" writes to'],
  [{ jobs: [{ name: 'j', inputs: {}, outputs: { out: { definition: 'Readings' } } }] }, 'job "j" writes to'],
  [{ jobs: [{ name: 'j', inputs: { limits: { dataSet: 'Readings' } }, outputs: {} }] }, 'job "j" reads'],
])('a definition is not pruned from under %j', (users, use) => {
  const { faults } = planChanges({ definitions: [] }, { ...HUB, groups: [], ...users }, { prune: true });
  expect(faults.map(({ message }) => message)).toEqual([expect.stringContaining(`Readings, which the ${use}.`)]);
});

test('a route is replaced whole', () => {
  const [change] = plan('routes: [{name: all, target: alerts, condition: level = 1}]').changes;
  expect(callsFor(change, false)).toEqual([
    { method: 'PUT', path: '/api/routes/all', body: { source: 'telemetry', condition: 'level = 1', target: 'alerts' } },
  ]);
});
