import { expect, test } from 'vitest';
import { generateKey } from '#core/credentials';
import { unique } from '#testing';
import { useSharedHub } from '#testing/vitest';
import { scratchFolder } from './scratch.js';

const hub = useSharedHub();
const PERMISSIONS = ['DataRead'];
const ANY_VERSION = { 'if-match': '"*"' };
const both = (key) => ({ primaryKey: key, secondaryKey: key });

async function policyWith(key) {
  const { name } = await hub.post('/api/policies', { name: unique('policy'), permissions: PERMISSIONS, ...both(key) });
  return name;
}

test.each([
  ['rotating the primary', 'POST', '/rotate', () => ({ key: 'primary' })],
  ['rotating the secondary', 'POST', '/rotate', () => ({ key: 'secondary' })],
  ['setting one', 'PUT', '', () => ({ permissions: PERMISSIONS, primaryKey: generateKey() })],
  ['sending one back', 'PUT', '', (old) => ({ permissions: PERMISSIONS, ...both(old), secondaryKey: generateKey() })],
])("%s of a policy's equal keys ends the old value", async (_, method, ending, bodyOf) => {
  const old = generateKey();
  const name = await policyWith(old);
  const asPolicy = () => hub.request('GET', '/odata', undefined, { authorization: `Basic ${btoa(`${name}:${old}`)}` });
  await hub.call('PUT', `/api/policies/${name}`, { permissions: PERMISSIONS });
  expect((await asPolicy()).status).toBe(200);
  await hub.call(method, `/api/policies/${name}${ending}`, bodyOf(old));
  expect((await asPolicy()).status).toBe(401);
});

test('a hub file that would keep the old value of equal keys is refused', async () => {
  const old = generateKey();
  const text = `policies:
- name: ${await policyWith(old)}
  permissions: [DataRead]
  key: ${generateKey()}
  secondaryKey: ${old}`;
  expect(await hub.cli('apply', scratchFolder()('hub.yaml', text))).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/hub.yaml:5: secondaryKey: Both keys have this value/),
  });
});

test.each(['primaryKey', 'secondaryKey'])(
  "replacing the %s of a device's equal keys ends its connection, and it cannot come back",
  async (which) => {
    const device = await hub.addDevice();
    const setKeys = (symmetricKey) =>
      hub.call('PUT', `/devices/${device.id}`, { deviceId: device.id, authentication: { symmetricKey } }, ANY_VERSION);
    await setKeys(both(device.key));
    await device.connect();
    await setKeys({ ...both(device.key), [which]: generateKey() });
    await device.closed;
    await expect(device.connect()).rejects.toThrow(/authorized|password/i);
  },
);
