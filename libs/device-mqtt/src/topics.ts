// IoT Hub's topics, and the property bags at their ends.
import { unescape } from 'node:querystring';
import type { Delivery } from '#commands';
import { isHubHost } from '#credentials';
import type { Header, MessageProperties, SystemProperty } from '#events';

const SYSTEM_PROPERTY_OF_KEY = new Map<string, SystemProperty>([
  ['$.mid', 'message-id'],
  ['$.cid', 'correlation-id'],
  ['$.uid', 'user-id'],
  ['$.to', 'to'],
  ['$.ct', 'content-type'],
  ['$.ce', 'content-encoding'],
  ['$.exp', 'absolute-expiry-time'],
  ['$.ctime', 'iothub-creation-time-utc'],
  ['$.ifid', 'iothub-interface-id'],
  ['$.schema', 'iothub-message-schema'],
  ['$.sub', 'dt-subject'],
]);

export const telemetryTopic = (deviceId: string): string => `devices/${deviceId}/messages/events/`;

export const commandFilter = (deviceId: string): string => `devices/${deviceId}/messages/devicebound/#`;

/** Whether a filter could match nothing but this device's own traffic. */
export const isOwnFilter = (filter: string, deviceId: string): boolean =>
  filter.startsWith(`devices/${deviceId}/`) || filter.startsWith('$iothub/');

export interface Bag extends MessageProperties {
  /** What counts towards the size of a message. */
  readonly bytes: number;
}

/** Nothing, unless it is this device's telemetry topic. */
export function parseTelemetryTopic(topic: string, deviceId: string): Bag | undefined {
  const prefix = telemetryTopic(deviceId);
  if (!`${topic}/`.startsWith(prefix)) return undefined;
  const system: Bag['system'] = {};
  const application = new Map<string, Header>();
  let bytes = 0;
  // The C SDK does not encode properties, so a raw "+" or a broken escape stays as it is.
  for (const pair of topic
    .slice(prefix.length)
    .replace(/^\?|\/$/g, '')
    .split('&')) {
    if (pair === '') continue;
    const [name = '', value] = pair.split(/=(.*)/s, 2).map((part) => unescape(part));
    const systemName = SYSTEM_PROPERTY_OF_KEY.get(name);
    if (systemName) system[systemName] = value ?? '';
    else application.set(name.toLowerCase(), [name, value ?? null]);
    bytes += Buffer.byteLength(value ?? '') + (systemName ? 0 : Buffer.byteLength(name));
  }
  return { system, application: [...application.values()], bytes };
}

export function commandTopic(deviceId: string, { messageId, isJson, expiresAt, properties }: Delivery): string {
  const own = {
    '$.mid': messageId,
    '$.to': `/devices/${deviceId}/messages/devicebound`,
    '$.exp': expiresAt.toISOString(),
  };
  const bag = { ...own, ...(isJson && { '$.ct': 'application/json', '$.ce': 'utf-8' }), ...properties, ...own };
  const pairs = Object.entries(bag).map((pair) =>
    pair.map((text) => encodeURIComponent(text.toWellFormed())).join('='),
  );
  return `devices/${deviceId}/messages/devicebound/${pairs.join('&')}`;
}

/** Reads `HOST/DEVICE[/?api-version=…&model-id=…]`. Ids may hold "?", so it looks for the id that it knows. */
export function parseUserName(
  userName: string,
  deviceId: string,
  hosts: readonly string[],
): { fault: string; namedDevice?: string } | { modelId?: string } {
  const [host = '', path = ''] = userName.split(/\/(.*)/s, 2);
  const query = path.slice(deviceId.length);
  if (!path.startsWith(deviceId) || !/^($|[/?])/.test(query)) {
    const [namedDevice] = path.split('/');
    if (!namedDevice) return { fault: `The user name must be "${hosts[0]}/${deviceId}".` };
    return {
      namedDevice,
      fault: `The client id is "${deviceId}" and the user name has "${namedDevice}". Both must be the device id.`,
    };
  }
  if (!isHubHost(host, hosts)) {
    return {
      fault: `The user name has the host "${host}", and this hub is ${hosts.join(', ')}. Add the name to TIDEGATE_HOST.`,
    };
  }
  const modelId = /[?&]model-id=([^&]+)/.exec(query)?.[1];
  return modelId ? { modelId: unescape(modelId) } : {};
}
