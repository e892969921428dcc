import { mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { PACKAGE_ROOT } from '#platform/settings';
import { eventually, Hub } from '#testing';
import { scratchFolder } from './scratch.js';

async function started(...args) {
  const hub = await Hub.start({ args });
  onTestFinished(() => hub.remove(), 60_000);
  return hub;
}

const MODULE = `import { word } from './word.mjs';
export default { processEvents(context, events) { for (const _ of events) context.emit('said', { word }); } };`;

test('a folder makes a hub, and its export makes an equal one', async () => {
  const inRepository = scratchFolder();
  mkdirSync(inRepository('processors'));
  inRepository('processors/sayer.mjs', MODULE);
  inRepository('processors/word.mjs', `export const word = 'old';`);
  inRepository('base.yaml', readFileSync(`${PACKAGE_ROOT}/examples/hub.yaml`, 'utf8'));
  inRepository('limits.csv', 'id,most\na,1\n');
  inRepository(
    'more.yml',
    `streams: [heard, said]
devices: [{id: "007", status: disabled, statusReason: Lost, tags: {a: "no", b: "1.10", env: prod, c: "x:\u00a0"}, desired: {wifiPassword: hunter2}}]
processors: [{name: sayer, module: sayer.mjs, stream: heard, settings: {apiToken: hush-hush}}]
routes: [{name: none, target: said, condition: false}]
jobs:
  - name: calls
    query: SELECT l.most INTO hook FROM heard h JOIN limits l ON h.id = l.id
    inputs: {limits: {file: limits.csv}}
    outputs: {hook: {webhook: {url: "https://hook.invalid/top-secret", headers: {Authorization: Bearer opaque}}}}`,
  );
  const folder = inRepository('');
  const first = await started('--apply', folder);

  const says = async (words) => {
    await first.post('/api/streams/heard/events', { n: 1 });
    await eventually(async () => expect(await first.bodies('said')).toEqual(words.map((word) => ({ word }))));
  };
  await says(['old']);
  inRepository('processors/word.mjs', `export const word = 'new';`);
  expect((await first.cli('apply', folder)).stdout).toMatch(/^~ processor sayer\n {4}code changes\nApplied/);
  await says(['old', 'new']);

  await first.post('/api/certificate-authorities', { name: 'own', certificate: first.ca });
  await first.call('PUT', '/devices/signed', { authority: 'own' });
  await first.post(
    '/api/definitions',
    '{"name":"Long ones","properties":[{"name":"n","dataType":"Long","defaultValue":9007199254740993}]}',
  );
  const tags = { lat: 52.52000833333334, tolerance: 5e-7, token: { file: 'limits.csv' } };
  const desired = { doorPassword: ' pad ', wifi: { password: 12345678 } };
  await first.call('PUT', '/devices/odd', {});
  await first.call('PATCH', '/twins/odd', { tags, properties: { desired } });
  const secrets = inRepository('secrets.json');
  const { stdout: text } = await first.cli('export', '--secrets', secrets);
  const values = Object.values(JSON.parse(readFileSync(secrets, 'utf8')));
  expect(values).toEqual(
    expect.arrayContaining(['hunter2', 'hush-hush', 'Bearer opaque', 'https://hook.invalid/top-secret']),
  );
  expect(values.filter((value) => text.includes(value))).toEqual([]);
  expect(text).not.toContain('limits.csv');
  expect(text).toContain('key: { env: HUB_SECRET_DEVICE__SENSOR_1__KEY }');
  expect(statSync(secrets).mode & 0o777).toBe(0o600);

  const exported = inRepository('exported.txt');
  writeFileSync(exported, text);
  expect((await first.cli('apply', exported, '--prune')).stdout).toMatch(
    /^Nothing changes.*\nNot set, and left as on the hub: \d+ secrets/,
  );
  const whole = await first.get('/api/export?secrets=true');
  await first.down();

  const second = await started('--apply', exported, '--secrets', secrets);
  expect((await second.cli('export')).stdout).toBe(text);
  expect(await second.get('/twins/odd')).toMatchObject({ tags, properties: { desired } });
  expect((await second.get('/api/export?secrets=true')).secrets).toEqual(whole.secrets);

  await second.post('/api/streams', { name: 'scratch' });
  await second.post('/api/jobs', { name: 'orphan', query: 'SELECT n INTO scratch FROM heard' });
  await second.call('DELETE', '/api/streams/scratch');
  writeFileSync(exported, (await second.cli('export')).stdout);
  expect((await second.cli('apply', exported)).stdout).toMatch(/^Nothing changes/);
}, 360_000);
