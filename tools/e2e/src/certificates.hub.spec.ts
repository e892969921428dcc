import https from 'node:https';
import azure from 'azure-iot-device';
import { expect, onTestFinished, test } from 'vitest';
import { eventually, issue, unique } from '#testing';
import { useSharedHub } from '#testing/vitest';
import { agentFor, openDevice, serviceClient } from './azure-clients.js';
import { scratchFolder } from './scratch.js';

const hub = useSharedHub();
const provedBy = (device, authentication) =>
  hub.call('PUT', `/devices/${device.id}`, { authentication }, { 'if-match': '*' });
const byThumbprint = (device, { parsed }) =>
  provedBy(device, { x509Thumbprint: { primaryThumbprint: parsed.fingerprint256 } });
const lastReason = async (device) => (await device.disconnects())[0].reason;

const postWith = ({ id }, pem) =>
  new Promise((resolve, reject) =>
    https
      .request({ agent: agentFor(hub), method: 'POST', path: `/devices/${id}/messages/events`, ...pem }, (answer) =>
        resolve(answer.resume().statusCode),
      )
      .on('error', reject)
      .end('"Http"'),
  );

async function sendEveryWay(device, pem) {
  for (const transport of ['Mqtt', 'MqttWs']) {
    const client = await openDevice(hub, `DeviceId=${device.id};x509=true`, { transport, ...pem });
    await client.sendEvent(new azure.Message(`"${transport}"`));
    await client.close();
  }
  await postWith(device, pem);
  const events = await device.events();
  expect(
    events.map(
      ({ body, systemProperties }) => `${body} ${JSON.parse(systemProperties['iothub-connection-auth-method']).type}`,
    ),
  ).toEqual(['Mqtt x509', 'MqttWs x509', 'Http x509']);
}

test('a thumbprint admits its certificate on every transport, and nothing else', async () => {
  const [device, own, other] = [await hub.addDevice(), await issue('any'), await issue('any')];
  await byThumbprint(device, own);
  await serviceClient(hub, 'Registry').update({ deviceId: device.id, status: 'enabled' });
  await sendEveryWay(device, own.pem);

  await expect(device.connect()).rejects.toMatchObject({ code: 5 });
  expect(await lastReason(device)).toMatch(/presented none/);
  await expect(device.connect({ password: undefined, ...other.pem })).rejects.toMatchObject({ code: 5 });
  expect(await lastReason(device)).toContain(other.parsed.fingerprint256.replaceAll(':', ''));
  expect(await postWith(device, other.pem)).toBe(401);

  await device.connect({ password: undefined, ...own.pem });
  await byThumbprint(device, other);
  await device.closed;
});

test('a registered CA admits a chain on every transport, until it is removed', async () => {
  const [device, name] = [await hub.addDevice(), unique('factory')];
  const root = await issue(name, { isAuthority: true });
  const line = await issue('line 1', { issuer: root, isAuthority: true });
  const leaf = await issue(device.id, { issuer: line });
  const pem = { key: leaf.pem.key, cert: leaf.pem.cert + line.pem.cert };
  expect(
    (await hub.request('POST', '/api/certificate-authorities', { name, certificate: leaf.pem.cert })).json.detail,
  ).toMatch(/is not a CA/);
  await hub.post('/api/certificate-authorities', { name, certificate: root.pem.cert + root.pem.key });
  expect(await hub.get('/api/certificate-authorities')).toContainEqual(
    expect.objectContaining({ name, certificate: root.pem.cert }),
  );
  await provedBy(device, { type: 'certificateAuthority' });
  await sendEveryWay(device, pem);

  await device.connect({ password: undefined, ...pem });
  await hub.call('DELETE', `/api/certificate-authorities/${name}`);
  await device.closed;
});

async function addAuthority() {
  const authority = await issue(unique('ca'), { isAuthority: true });
  await hub.post('/api/certificate-authorities', { name: authority.name, certificate: authority.pem.cert });
  onTestFinished(() => hub.request('DELETE', `/api/certificate-authorities/${authority.name}`));
  return authority;
}

const signedBy = async (issuer, { id }) => (await issue(id, { issuer })).pem;
const authorityOf = async ({ id }) => (await hub.get(`/devices/${id}`)).authority;

test('only its own CA vouches for a device, and another takes its place only when it is named', async () => {
  const [device, own, other] = [await hub.addDevice(), await addAuthority(), await addAuthority()];
  const [good, foreign] = [await signedBy(own, device), await signedBy(other, device)];
  expect((await hub.cli('device', 'update', device.id, '--authority', 'misspelt')).stderr).toMatch(/no CA "misspelt"/);
  await hub.cli('device', 'update', device.id, '--authority', own.name);
  expect((await hub.cli('device', 'show', device.id)).stdout).toMatch(new RegExp(`Authority: +${own.name}`));
  await expect(device.connect({ password: undefined, ...foreign })).rejects.toMatchObject({ code: 5 });
  expect(await lastReason(device)).toContain(`only "${own.name}" may vouch`);
  expect([await postWith(device, good), await postWith(device, foreign)]).toEqual([204, 401]);

  await device.connect({ password: undefined, ...good });
  await hub.cli('device', 'update', device.id, '--authority', other.name);
  await device.closed;
  await hub.call('DELETE', `/api/certificate-authorities/${other.name}`);
  expect([await postWith(device, good), await postWith(device, foreign)]).toEqual([401, 401]);
  await hub.post('/api/certificate-authorities', { name: other.name, certificate: other.pem.cert });
  expect(await postWith(device, foreign)).toBe(204);
});

test("a device from Azure's SDK is bound by its first connection, and never to a CA that came after it", async () => {
  const [device, earlier] = [{ id: unique('sdk') }, [await addAuthority(), await addAuthority()]];
  const registry = serviceClient(hub, 'Registry');
  await registry.create({ deviceId: device.id, authentication: { type: 'certificateAuthority' } });
  expect(await postWith(device, await signedBy(await addAuthority(), device))).toBe(401);
  expect(await authorityOf(device)).toBeNull();

  const pems = await Promise.all(earlier.map((issuer) => signedBy(issuer, device)));
  const statuses = await Promise.all(pems.map((pem) => postWith(device, pem)));
  expect(statuses.toSorted()).toEqual([204, 401]);
  await registry.update((await registry.get(device.id)).responseBody);
  expect(await authorityOf(device)).toBe(earlier[statuses.indexOf(204)].name);
});

test('a hub file binds a device to its CA', async () => {
  const [id, file, { name }] = [unique('meter'), scratchFolder(), await addAuthority()];
  await addAuthority();
  await hub.call('PUT', `/devices/${id}`, { authentication: { type: 'certificateAuthority' } });
  const apply = async () =>
    (await hub.cli('apply', file('hub.yaml', `devices: [{id: ${id}, authority: ${name}}]`))).stdout;
  expect(await apply()).toContain(`authority: none -> ${name}`);
  expect(await authorityOf({ id })).toBe(name);
  expect(await apply()).not.toContain(id);
});

test('an import names the CA by line, column or option, and the export keeps it', async () => {
  const [[first, second], ids, file] = [
    [await addAuthority(), await addAuthority()],
    ['a', 'b', 'c', 'd'].map(unique),
    scratchFolder(),
  ];
  const authentication = { type: 'certificateAuthority' };
  const lines = [{ id: ids[0], authentication, authority: first.name }, { id: ids[1], authentication }, { id: ids[2] }];
  await hub.cli(
    'device',
    'import',
    file('devices.txt', lines.map((line) => JSON.stringify(line)).join('\n')),
    '--authority',
    second.name,
  );
  await hub.cli('device', 'import', file('list.csv', `deviceId,Authority\n${ids[3]},${first.name}\n`));
  const exported = (await hub.cli('device', 'export')).stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(ids.map((id) => exported.find((line) => line.id === id).authority)).toEqual([
    first.name,
    second.name,
    undefined,
    first.name,
  ]);
});

test('a connection ends when its certificate does', async () => {
  const [device, own] = [await hub.addDevice(), await issue('brief', { seconds: 5 })];
  await byThumbprint(device, own);
  await device.connect({ password: undefined, ...own.pem });
  await eventually(async () => expect(await lastReason(device)).toBe('Its certificate expired.'));
});

test('a copy of a certificate in a header proves nothing, at the API or at the gateway', async () => {
  const [device, own] = [await hub.addDevice(), await issue('copied')];
  await byThumbprint(device, own);
  const headers = { 'tidegate-client-certificates': `x.${Date.now() + 60_000}.${own.parsed.raw.toString('base64')}` };
  for (const origin of [hub.status.apiUrl, `http://127.0.0.1:${hub.status.ports.http - 8080 + 9183}`])
    expect((await fetch(`${origin}/devices/${device.id}/messages/events`, { method: 'POST', headers })).status).toBe(
      401,
    );
});
