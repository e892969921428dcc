/** An identity is named `device`, or `device/module`. */
export const clientIdOf = (deviceId: string, moduleId?: string | null): string =>
  moduleId ? `${deviceId}/${moduleId}` : deviceId;

export function partsOf(clientId: string): { deviceId: string; moduleId: string | undefined } {
  const [deviceId = '', moduleId] = clientId.split(/\/(.*)/s);
  return { deviceId, moduleId };
}
