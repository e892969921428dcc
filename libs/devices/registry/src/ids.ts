import { DeviceId, partsOf } from '#core/api';
import { TidegateError } from '#core/base';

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
