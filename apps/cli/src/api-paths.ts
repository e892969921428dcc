import { TidegateError } from '#core/base';

/** Builds a route with each value as one segment or parameter, whatever it holds. */
export const route = (parts: TemplateStringsArray, ...values: (string | number)[]): string =>
  String.raw({ raw: parts }, ...values.map((value) => encodeURIComponent(value)));

export const deviceIdOf = (clientId: string): string => clientId.split('/')[0]!;

export const clientIdOf = (deviceId: string, moduleId?: string | null): string =>
  moduleId ? `${deviceId}/${moduleId}` : deviceId;

/** The route of `device` or of `device/module`. */
export function identityRoute(root: '/devices' | '/twins' | '/api/devices', clientId: string): string {
  const ids = clientId.split('/');
  // A URL drops such segments, and would then name the device in place of its module.
  if (ids.length > 2 || ids.some((id) => /^\.{0,2}$/.test(id)))
    throw new TidegateError('device.invalid', `"${clientId}" is not an id.`, 'Give DEVICE or DEVICE/MODULE.');
  return `${root}/${ids.map(encodeURIComponent).join('/modules/')}`;
}

export function queryString(parameters: Record<string, string | number | boolean | undefined>): string {
  const given = Object.entries(parameters).filter(([, value]) => value !== undefined);
  return `?${new URLSearchParams(given.map(([name, value]): [string, string] => [name, String(value)])).toString()}`;
}
