import { createSasToken } from '#core/credentials';
import type { Identity } from '../views/devices.js';
import type { HubAddress } from '../views/hub.js';
import { devicePath, keyOf } from './device-access.js';

export const deviceToken = (device: Identity, { host }: HubAddress, ttlSeconds: number): string =>
  createSasToken({
    resource: `${host}/${devicePath(device)}`,
    key: keyOf(device),
    expiresAtMs: Date.now() + ttlSeconds * 1000,
  });
