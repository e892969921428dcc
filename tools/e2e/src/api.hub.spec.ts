import https from 'node:https';
import service from 'azure-iothub';
import { describe, expect, test } from 'vitest';
import { createSasToken } from '#core/credentials';
import { range, unique } from '#testing';
import { useSharedHub } from '#testing/vitest';

const hub = useSharedHub();
const basic = (name, key) => ({ authorization: `Basic ${btoa(`${name}:${key}`)}` });
const addPolicy = (permissions) => hub.post('/api/policies', { name: unique('policy'), permissions });

test("Azure's service SDK manages devices over TLS", async () => {
  const registry = service.Registry.fromConnectionString(hub.status.ownerConnectionString);
  // It dials only 443 and has no CA option, so its agent is replaced.
  registry._restApiClient.setOptions({
    http: { agent: new https.Agent({ port: hub.status.ports.https, ca: hub.ca }) },
  });
  const deviceId = unique('a%b?c');
  const { responseBody: created } = await registry.create({ deviceId });
  await expect(registry.create({ deviceId })).rejects.toMatchObject({ name: 'DeviceAlreadyExistsError' });

  await registry.update({ deviceId, status: 'disabled' });
  const { responseBody: stored } = await registry.get(deviceId);
  expect(stored).toMatchObject({
    status: 'disabled',
    authentication: { symmetricKey: created.authentication.symmetricKey },
  });
  await registry.update(stored);
  expect(
    (
      await hub.request('DELETE', `/devices/${encodeURIComponent(deviceId)}`, undefined, {
        'if-match': `"${stored.etag}"`,
      })
    ).status,
  ).toBe(412);

  const more = range(3).map(() => ({ deviceId: unique('bulk') }));
  await registry.addDevices(more);
  const listed = (await registry.list()).responseBody.map((device) => device.deviceId);
  expect(listed).toEqual(expect.arrayContaining([deviceId, more[2].deviceId]));
  expect((await registry.getRegistryStatistics()).responseBody.totalDeviceCount).toBe(listed.length);

  await registry.removeDevices(more, true);
  await registry.delete(deviceId);
  for (const gone of [deviceId, more[0].deviceId])
    await expect(registry.get(gone)).rejects.toMatchObject({ name: 'DeviceNotFoundError' });
});

test('devices are listed in pages', async () => {
  await Promise.all(range(3).map(() => hub.addDevice()));
  const first = await hub.request('GET', '/devices?top=2');
  const second = await hub.call('GET', '/devices?top=1', undefined, {
    'x-ms-continuation': first.headers.get('x-ms-continuation'),
  });
  expect([...first.json, ...second]).toEqual((await hub.get('/devices')).slice(0, 3));
});

describe('access', () => {
  test("OpenAPI gives each route's permissions and body", async () => {
    const { post } = (await hub.get('/api/docs')).paths['/api/processors'];
    expect([post['x-permissions'], post.requestBody.content['application/json'].schema.required]).toEqual([
      ['Manage'],
      ['name', 'module'],
    ]);
  });

  test.each(['/api/docs', '/api/docs-json', '/api/docs/swagger-ui-init.js'])('%s needs a policy too', async (route) => {
    const status = async (headers) =>
      (await hub.request('GET', route, undefined, { accept: 'text/html', ...headers })).status;
    expect([await status({ authorization: '' }), await status()]).toEqual([401, 200]);
  });

  test('a token opens only what it covers, and a rotated key opens nothing', async () => {
    const { name, primaryKey, secondaryKey } = await addPolicy(['RegistryRead']);
    const [mine, other] = [await hub.addDevice(), await hub.addDevice()];
    const status = async ({ id }, headers) => (await hub.request('GET', `/devices/${id}`, undefined, headers)).status;
    const token = (grant) => ({
      authorization: createSasToken({
        resource: `localhost/devices/${mine.id}`,
        expiresAtMs: Date.now() + 60_000,
        ...grant,
      }),
    });
    const scoped = token({ policy: name, key: primaryKey });
    expect([
      await status(mine, scoped),
      await status(other, scoped),
      await status(mine, token({ key: mine.key })),
    ]).toEqual([200, 401, 401]);
    await hub.post(`/api/policies/${name}/rotate`, { key: 'primary' });
    expect([await status(mine, scoped), await status(mine, basic(name, secondaryKey))]).toEqual([401, 200]);
  });

  test("another site's page cannot use credentials that the browser holds", async () => {
    expect(
      (await hub.request('POST', '/api/dead-letters/1/replay', undefined, { 'sec-fetch-site': 'cross-site' })).status,
    ).toBe(403);
  });

  test("a stranger's body is not parsed", async () => {
    expect((await hub.request('POST', '/api/streams', '{"name":', { authorization: '' })).status).toBe(401);
  });

  test('a live tail ends with its policy', async () => {
    const { name, primaryKey } = await addPolicy(['ServiceConnect']);
    const tail = await fetch(`${hub.status.apiUrl}/api/streams/telemetry/events`, {
      headers: { ...basic(name, primaryKey), accept: 'text/event-stream' },
    });
    await hub.call('DELETE', `/api/policies/${name}`);
    await expect(tail.text()).rejects.toThrow('terminated');
  });

  test('a key that is given in the wrong place does not reach the log', async () => {
    const [device, policy] = [await hub.addDevice(), await addPolicy(['Manage'])];
    await expect(device.connect({ password: policy.primaryKey })).rejects.toThrow();
    hub.assertNoSecretLogged();
  });
});

test.each([
  ['POST', '/api/streams', '{"name":', 400, /not JSON/],
  ['POST', '/api/streams', { name: 'a b' }, 400, /name: Use up to 64/],
  ['POST', '/api/streams', { name: 'a', partition: 2 }, 400, /Unrecognized key: "partition"/],
  ['POST', '/api/streams', { name: 'a', partitions: 0 }, 400, /partitions: Expected at least 1/],
  ['POST', '/api/streams', undefined, 400, /Expected an object/],
  ['POST', '/api/streams', '['.repeat(1e5), 400, /deeper than the limit of 64/],
  ['POST', '/api/streams', { name: 'telemetry' }, 409, /exists already/],
  ['DELETE', '/api/streams/telemetry', undefined, 409, /built-in/],
  ['DELETE', '/api/policies/iothubowner', undefined, 409, /built in/],
  ['GET', '/api/streams/nope/events', undefined, 404, /no stream "nope"/],
  ['GET', '/api/streams/a%00b', undefined, 400, /Invalid name/],
  ['GET', '/api/streams/%zz', undefined, 400, /not a valid url/],
  [
    'GET',
    '/api/streams/telemetry/events?limit=100001',
    undefined,
    400,
    /limit: Expected a whole number from 1 to 100000/,
  ],
  ['GET', '/api/streams/telemetry/events?from=yesterday', undefined, 400, /"earliest", "latest" or a time/],
  ['GET', '/api/dead-letters?consumerGroup=nope', undefined, 404, /no consumer group/],
  ['GET', '/api/nope', undefined, 404, /\/api\/nope/],
])('%s %s fails with problem details (%#)', async (method, route, body, status, detail) => {
  const { headers, json } = await hub.request(method, route, body);
  expect([headers.get('content-type'), json]).toMatchObject([
    expect.stringContaining('application/problem+json'),
    { status, detail: expect.stringMatching(detail) },
  ]);
});

test('an unknown path is told from an unknown route by its code', async () => {
  const codeOf = async (route) => (await hub.request('GET', route)).json.code;
  expect([await codeOf('/api/nope'), await codeOf('/api/routes/nope')]).toEqual(['path.not_found', 'route.not_found']);
});

test('a body over the limit is refused by its length, before it is sent', async () => {
  const { port } = new URL(`https://localhost:${hub.status.ports.https}`);
  const { name, primaryKey } = await addPolicy(['Manage']);
  const headers = {
    ...basic(name, primaryKey),
    'content-type': 'application/json',
    'content-length': 16 * 2 ** 20 + 1,
  };
  const response = await new Promise((resolve) =>
    https
      .request({ port, path: '/api/streams', method: 'POST', ca: hub.ca, headers }, resolve)
      .on('error', () => {})
      .flushHeaders(),
  );
  expect(response.statusCode).toBe(413);
  response.destroy();
});

test('a stream that a group reads stays, and one that is deleted can be made anew', async () => {
  const name = unique('stream');
  await hub.post('/api/streams', { name });
  await hub.post('/api/consumer-groups', { name, stream: name });
  expect((await hub.request('DELETE', `/api/streams/${name}`)).status).toBe(409);
  await hub.call('DELETE', `/api/consumer-groups/${name}`);
  await hub.call('DELETE', `/api/streams/${name}`);
  await hub.post('/api/streams', { name, partitions: 6 });
  expect((await hub.post('/api/consumer-groups', { name, stream: name })).partitions).toHaveLength(6);
});
