// One hub's owner through rotations and restarts. Each test goes on from the one before.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { createSasToken, generateKey } from '#core/credentials';
import { Hub, querySql } from '#testing';

const OWNER = '/api/policies/iothubowner';
let hub;

beforeAll(async () => void (hub = await Hub.start()));
afterAll(() => hub?.remove());

const basic = (key) => ({ authorization: `Basic ${btoa(`iothubowner:${key}`)}` });
const statusWith = async (headers) => (await fetch(`${hub.status.apiUrl}/api/session`, { headers })).status;
const opens = async (key) => (await statusWith(basic(key))) === 200;

async function restart(env) {
  await hub.down();
  await hub.up({ env });
}

test('a new hub has two keys, and either is replaced without the other', async () => {
  const before = await hub.get(OWNER);
  expect(before.secondaryKey).not.toBe(before.primaryKey);
  const after = await hub.post(`${OWNER}/rotate`, { key: 'secondary' });
  expect(after.primaryKey).toBe(before.primaryKey);
  expect([await opens(before.secondaryKey), await opens(after.secondaryKey)]).toEqual([false, true]);
});

test('equal keys outlast a start, and replacing one ends their value, its tokens and its sessions for good', async () => {
  await querySql(hub.status.databaseUrl, 'UPDATE policies SET secondary_key = primary_key');
  const { primaryKey: leaked } = await hub.get(OWNER);
  await restart();
  const signIn = await fetch(`${hub.status.apiUrl}/api/session`, { method: 'POST', headers: basic(leaked) });
  const token = createSasToken({
    resource: hub.status.host,
    key: leaked,
    policy: 'iothubowner',
    expiresAtMs: Date.now() + 3_600_000,
  });
  const ways = [basic(leaked), { authorization: token }, { cookie: signIn.headers.get('set-cookie').split(';')[0] }];
  expect(await Promise.all(ways.map(statusWith))).toEqual([200, 200, 200]);

  expect(await hub.cli('policy', 'rotate', 'iothubowner', '--key', 'secondary')).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('both are replaced'),
  });
  expect(await Promise.all(ways.map(statusWith))).toEqual([401, 401, 401]);
  const { stdout } = await hub.cli('policy', 'show', 'iothubowner', '--json');
  const { primaryKey, secondaryKey } = JSON.parse(stdout);
  expect(JSON.parse((await hub.cli('status', '--json')).stdout).ownerConnectionString).toContain(primaryKey);

  await restart({ TIDEGATE_OWNER_KEY: leaked });
  expect(await opens(leaked)).toBe(false);
  expect(hub.output).toContain('TIDEGATE_OWNER_KEY has been replaced');
  expect(await hub.get(OWNER)).toMatchObject({ primaryKey, secondaryKey });
});

test('a new key in the settings takes the place of the primary one', async () => {
  const [before, key] = [await hub.get(OWNER), generateKey()];
  await restart({ TIDEGATE_OWNER_KEY: key });
  expect(await hub.get(OWNER)).toMatchObject({ primaryKey: key, secondaryKey: before.secondaryKey });
  expect(await opens(before.primaryKey)).toBe(false);
});
