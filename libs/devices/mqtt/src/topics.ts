// IoT Hub's topics, and the property bags at their ends.
import { unescape } from 'node:querystring';
import { partsOf } from '#core/api';
import { eventTopicOf, type Header, type MessageProperties, type SystemProperty } from '#core/events';
import { pathOf } from '#devices/registry';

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

export const rootTopic = (clientId: string): string => `${pathOf(clientId).join('/')}/`;

export function telemetryTopic(clientId: string): string {
  const { deviceId, moduleId } = partsOf(clientId);
  return eventTopicOf(deviceId, moduleId);
}

export const FILTERS = {
  methods: '$iothub/methods/POST/#',
  twinAnswers: '$iothub/twin/res/#',
  desired: '$iothub/twin/PATCH/properties/desired/#',
};

/** Gives nothing unless it is this identity's telemetry topic. */
export function parseTelemetryTopic(topic: string, clientId: string): MessageProperties | undefined {
  const prefix = telemetryTopic(clientId);
  if (!`${topic}/`.startsWith(prefix)) return undefined;
  const system: MessageProperties['system'] = {};
  const application: Header[] = [];
  // The C SDK does not encode properties, so a raw "+" or a broken escape stays as it is.
  for (const pair of topic
    .slice(prefix.length)
    .replace(/^\?|\/$/g, '')
    .split('&')) {
    if (pair === '') continue;
    const [name = '', value] = pair.split(/=(.*)/s, 2).map((part) => unescape(part));
    const systemName = SYSTEM_PROPERTY_OF_KEY.get(name);
    if (systemName) system[systemName] = value ?? '';
    else application.push([name, value ?? null]);
  }
  return { system, application };
}

export type HubRequest = { readonly id: string } & (
  { readonly kind: 'get-twin' | 'report' } | { readonly kind: 'method-answer'; readonly status: number }
);

const REQUEST = /^\$iothub\/(twin\/GET|twin\/PATCH\/properties\/reported|methods\/res\/(-?\d{1,9}))\/?(\?.*)?$/;

export function parseRequestTopic(topic: string): HubRequest | undefined {
  const [found, path, status, query = ''] = REQUEST.exec(topic) ?? [];
  if (!found) return undefined;
  const id = /[?&](?:\$|%24)rid=([^&#+\0]{0,1024})/.exec(query)?.[1] ?? '';
  if (status) return { kind: 'method-answer', id, status: Number(status) };
  return { kind: path === 'twin/GET' ? 'get-twin' : 'report', id };
}
