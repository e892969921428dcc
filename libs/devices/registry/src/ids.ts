import { DeviceId } from '#core/api';
import { TidegateError } from '#core/base';

/** Names an identity: `device`, or `device/module`. */
export const clientIdOf = (deviceId: string, moduleId?: string | null): string =>
  moduleId ? `${deviceId}/${moduleId}` : deviceId;

export function partsOf(clientId: string): { deviceId: string; moduleId: string | undefined } {
  const [deviceId = '', moduleId] = clientId.split(/\/(.*)/s);
  return { deviceId, moduleId };
}

export function isClientId(text: string): boolean {
  const { deviceId, moduleId = deviceId } = partsOf(text);
  return DeviceId.safeParse(deviceId).success && DeviceId.safeParse(moduleId).success;
}

/** The segments of its path in URLs, topics and tokens. */
export function pathOf(clientId: string): string[] {
  const { deviceId, moduleId } = partsOf(clientId);
  return ['devices', deviceId, ...(moduleId ? ['modules', moduleId] : [])];
}

export const kindOf = (clientId: string): 'device' | 'module' => (clientId.includes('/') ? 'module' : 'device');

export const identityNotFound = (clientId: string): TidegateError =>
  new TidegateError(`${kindOf(clientId)}.not_found`, `There is no ${kindOf(clientId)} "${clientId}".`);
