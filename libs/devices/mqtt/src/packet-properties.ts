// The properties of an MQTT 5 publish.
import { isUtf8 } from 'node:buffer';
import type { IPublishPacket } from 'mqtt-packet';
import { errorText, parseJson } from '#core/base';
import {
  faultsOf,
  fromAttributes,
  mediaTypeOf,
  STRUCTURED_TYPE,
  type EventFault,
  type Header,
  type MessageProperties,
} from '#core/events';
import type { Delivery } from '#devices/commands';

type PacketProperties = NonNullable<IPublishPacket['properties']>;

/** The parser gives a repeated property as an array, and a cut one as null. */
const valuesOf = <Value>(property: Value | Value[] | null | undefined) => [property ?? []].flat() as Value[];

const contentTypeOf = ({ contentType }: PacketProperties) => valuesOf(contentType).at(-1);

/** Repeats are joined with commas, as in HTTP. */
const userPropertiesOf = ({ userProperties = {} }: PacketProperties) =>
  Object.entries(userProperties).map(([name, values]) => [name, valuesOf(values).join()] as const);

/** The topic's outrank the packet's, so a device cannot pass one topic off as another. */
export function withPacketProperties(
  ofTopic: MessageProperties,
  packet: PacketProperties = {},
  stamps: readonly Header[],
): MessageProperties {
  const [contentType, correlation] = [contentTypeOf(packet), valuesOf(packet.correlationData).at(-1)];
  const responseTopic = valuesOf(packet.responseTopic).map((topic): Header => ['mqtt-response-topic', topic]);
  return {
    system: {
      ...(contentType && { 'content-type': contentType }),
      ...(correlation && { 'correlation-id': correlation.toString(isUtf8(correlation) ? 'utf8' : 'hex') }),
      ...ofTopic.system,
    },
    application: [...userPropertiesOf(packet), ...responseTopic, ...ofTopic.application, ...stamps],
  };
}

/** The structured form of a CloudEvent, or its faults. Nothing, if it does not claim to be one. */
export function asCloudEvent(packet: PacketProperties, body: Buffer, maxJsonDepth: number) {
  const contentType = contentTypeOf(packet);
  const result = (json: Buffer, faults: readonly EventFault[]) =>
    faults.length === 0
      ? { body: json, system: { 'content-type': STRUCTURED_TYPE } }
      : `It sent a CloudEvent that is not valid. ${faults.map(({ path, message }) => (path ? `${path}: ${message}` : message)).join(' ')}`;

  if (mediaTypeOf(contentType) === STRUCTURED_TYPE) {
    try {
      return result(body, faultsOf(parseJson(body, maxJsonDepth)));
    } catch (error) {
      return result(body, [{ path: '', message: errorText(error) }]);
    }
  }
  if (packet.userProperties?.specversion === undefined) return undefined;
  // Those that cannot be attributes are still properties of the event.
  const attributes = userPropertiesOf(packet).filter(([name]) => /^[a-z\d]+$/.test(name) && name !== 'data');
  const { json, faults } = fromAttributes(attributes, contentType, body, maxJsonDepth);
  return result(json, faults);
}

/** They repeat what the topic of a command says. */
export function commandProperties({ messageId, isJson, properties, expiresAt }: Delivery): PacketProperties {
  const contentType = properties['$.ct'] ?? (isJson ? 'application/json' : undefined);
  const own = Object.entries(properties).filter(
    ([name, value]) => !name.startsWith('$.') && !`${name}${value}`.includes('\0'),
  );
  return {
    ...(contentType && { contentType }),
    messageExpiryInterval: Math.max(1, Math.ceil((expiresAt.getTime() - Date.now()) / 1000)),
    userProperties: { ...Object.fromEntries(own), 'message-id': messageId },
  };
}
