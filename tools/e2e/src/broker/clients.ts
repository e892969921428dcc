import { onTestFinished } from 'vitest';
import { eventually, RawClient } from '#testing';

/** Connects a client that is cut off when the test ends. */
export async function connectTo(port, options) {
  const client = await RawClient.connect(port, options);
  onTestFinished(() => void client.socket.destroy());
  return client;
}

export const connect = (hub, options) => connectTo(hub.status.ports.mqtt, options);

export async function subscriber(hub, options, filters) {
  const client = await connect(hub, options);
  await client.subscribe(filters);
  return client;
}

/** Registers a device with these members of its identity, and gives its user name and password. */
export async function addFirmware(hub, id, identity) {
  const { authentication } = await hub.call('PUT', `/devices/${id}`, identity);
  return { username: id, password: authentication.symmetricKey.primaryKey };
}

/** Waits until the policy's clients have a trouble that matches. */
export const troubled = (hub, { username }, pattern) =>
  eventually(async () => {
    const reasons = (await hub.get(`/api/mqtt/faults?policy=${username}`)).map(({ reason }) => reason);
    if (!reasons.some((reason) => pattern.test(reason)))
      throw new Error(`No trouble is ${pattern}: ${reasons.join(' | ')}`);
  });
