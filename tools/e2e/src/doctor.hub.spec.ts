import { expect, test } from 'vitest';
import { generateKey } from '#core/credentials';
import { BIN, eventually, run } from '#testing';
import { useSharedHub } from '#testing/vitest';

const hub = useSharedHub();

async function findingOn(id) {
  const { findings } = JSON.parse((await hub.cli('doctor', id, '--json')).stdout);
  const { level, text, remedy } = findings.find(({ subject }) => subject === id);
  return `${level}: ${text} ${remedy}`;
}

test('it says at each step why a device is not connected', async () => {
  expect(await findingOn('nobody')).toMatch(/^fault: It is not registered.*device create nobody/);

  const device = await hub.addDevice();
  expect(await findingOn(device.id)).toMatch(/^warning: No MQTT connection.*tidegate ca/);

  await expect(device.connect(device.credentials({ key: generateKey() }))).rejects.toThrow();
  await eventually(async () => expect(await device.disconnects()).toHaveLength(1));
  expect(await findingOn(device.id)).toMatch(/^fault: .*not signed with the primary or the secondary key/);

  await device.connect();
  expect(await findingOn(device.id)).toMatch(/^ok: It is connected/);

  await hub.cli('device', 'disable', device.id);
  expect(await findingOn(device.id)).toMatch(/^fault: It is disabled.*device enable/);
});

test('it examines a hub elsewhere through its API and its MQTT port', async () => {
  const env = { TIDEGATE_URL: hub.status.apiUrl, TIDEGATE_CONNECTION_STRING: hub.status.ownerConnectionString };
  const { stdout } = await run(process.execPath, [BIN, 'doctor', 'nobody'], { env });
  expect(stdout).toMatch(/^ok +MQTT .* a certificate for localhost/m);
  expect(stdout).toMatch(/^WARNING +name .*\n.*TIDEGATE_HOST/m);
});
