// The properties of an MQTT 5 publish.
import { isUtf8 } from 'node:buffer';
import type { IPublishPacket, ISubscribePacket } from 'mqtt-packet';
import { errorText, TidegateError } from '#core/base';
import { isTopic } from '#core/device-model';
import {
  faultsOf,
  fromAttributes,
  mediaTypeOf,
  STRUCTURED_TYPE,
  type EventFault,
  type Header,
  type MessageProperties,
  type PublishProperties,
} from '#core/events';
import { parseEvent } from '#core/scanner';
import type { Delivery } from '#devices/commands';

type PacketProperties = NonNullable<IPublishPacket['properties']>;

/** The parser gives a repeated property as an array, and a cut one as null. */
const valuesOf = <Value>(property: Value | Value[] | null | undefined) => [property ?? []].flat() as Value[];

const contentTypeOf = ({ contentType }: PacketProperties) => valuesOf(contentType).at(-1);

export const subscriptionIdentifierOf = ({ subscriptionIdentifier }: ISubscribePacket['properties'] = {}) =>
  valuesOf(subscriptionIdentifier).findLast((identifier) => identifier > 0);

/** Repeats are joined with commas, as in HTTP. */
const userPropertiesOf = ({ userProperties = {} }: PacketProperties) =>
  Object.entries(userProperties).map(([name, values]) => [name, valuesOf(values).join()] as const);

/** The topic's outrank the packet's, so a device cannot pass one topic off as another. */
export function withPacketProperties(
  ofTopic: MessageProperties,
  packet: PacketProperties = {},
  marks: readonly Header[],
): MessageProperties {
  const contentType = contentTypeOf(packet);
  const correlation = valuesOf(packet.correlationData).at(-1);
  const responseTopic = valuesOf(packet.responseTopic).map((topic): Header => ['mqtt-response-topic', topic]);
  return {
    system: {
      ...(contentType && { 'content-type': contentType }),
      ...(correlation && { 'correlation-id': correlation.toString(isUtf8(correlation) ? 'utf8' : 'hex') }),
      ...ofTopic.system,
    },
    application: [...userPropertiesOf(packet), ...responseTopic, ...ofTopic.application, ...marks],
  };
}

/** Mosquitto's clients hang up on a text with one of these. What stands for them, or for a bad byte, must not lengthen it. */
const forwardable = (text: string) => text.replace(/[\p{Cc}\p{Noncharacter_Code_Point}\ufffd]/gu, '?');

/** Gives those that subscribers get, if there are any. */
export function forwardedProperties(packet: PacketProperties): PublishProperties | undefined {
  const contentType = contentTypeOf(packet);
  const properties = {
    payloadFormatIndicator: valuesOf(packet.payloadFormatIndicator).at(-1),
    messageExpiryInterval: valuesOf(packet.messageExpiryInterval).findLast((seconds) => seconds > 0),
    contentType: contentType && forwardable(contentType),
    responseTopic: valuesOf(packet.responseTopic).findLast(isTopic),
    correlationData: valuesOf(packet.correlationData).at(-1)?.toString('base64'),
    userProperties:
      packet.userProperties &&
      Object.fromEntries(
        Object.entries(packet.userProperties).map(([name, values]) => [
          forwardable(name),
          valuesOf(values).map((value) => forwardable(String(value))),
        ]),
      ),
  };
  const given = Object.entries(properties).filter(([, value]) => value !== undefined);
  return given.length > 0 ? Object.fromEntries(given) : undefined;
}

export function packetPropertiesOf({ correlationData, ...rest }: PublishProperties = {}): PacketProperties {
  return { ...rest, ...(correlationData !== undefined && { correlationData: Buffer.from(correlationData, 'base64') }) };
}

/** The structured form of a CloudEvent. There is none if the message does not claim to be one. */
export function asCloudEvent(packet: PacketProperties, body: Buffer, maxJsonDepth: number): Buffer | undefined {
  const contentType = contentTypeOf(packet);
  if (mediaTypeOf(contentType) === STRUCTURED_TYPE) return ifValid(body, structuredFaults(body, maxJsonDepth));
  if (packet.userProperties?.specversion === undefined) return undefined;
  // Those that cannot be attributes are still properties of the event.
  const attributes = userPropertiesOf(packet).filter(([name]) => /^[a-z\d]+$/.test(name) && name !== 'data');
  const { json, faults } = fromAttributes(attributes, contentType, body, maxJsonDepth);
  return ifValid(json, faults);
}

function structuredFaults(body: Buffer, maxJsonDepth: number): readonly EventFault[] {
  try {
    return faultsOf(parseEvent(body, maxJsonDepth));
  } catch (error) {
    return [{ path: '', message: errorText(error) }];
  }
}

function ifValid(event: Buffer, faults: readonly EventFault[]): Buffer {
  if (faults.length === 0) return event;
  const texts = faults.map(({ path, message }) => (path ? `${path}: ${message}` : message));
  throw new TidegateError('event.invalid', `It sent a CloudEvent that is not valid. ${texts.join(' ')}`);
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
