import { TidegateError } from '#core/base';
import { createSasToken } from '#core/credentials';
import { HIDDEN } from '../resources/secrets.js';
import type { Identity } from '../views/devices.js';
import type { HubAddress } from '../views/hub.js';
import { devicePath, keyOf } from './device-access.js';

export function deviceToken(device: Identity, { host }: HubAddress, ttlSeconds: number): string {
  const key = keyOf(device);
  if (key === HIDDEN)
    throw new TidegateError(
      'access.forbidden',
      "This policy does not see devices' keys.",
      'Use one that has RegistryRead.',
    );
  return createSasToken({
    resource: `${host}/${devicePath(device)}`,
    key,
    expiresAtMs: Date.now() + ttlSeconds * 1000,
  });
}
