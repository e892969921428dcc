import { isHubTopic } from '#core/device-model';
import { STRUCTURED_TYPE, type Header, type Sender } from '#core/events';
import type { DecodedTopics, Publishing } from '#devices/broker';
import type { Settings } from '#platform/settings';
import { sentBytesOf, type Channel, type Ingress, type Message, type Target } from '#streams/streams';
import { Messages, type Publish, type Published, type PublishRights } from './messages.js';
import { asCloudEvent } from './packet-properties.js';
import type { Intake } from './uplink.js';

export interface DeviceIntakeParts {
  readonly ingress: Ingress;
  readonly telemetry: Target;
  readonly mqttMessages: Target;
  readonly publishing: Publishing;
  readonly decodedTopics: DecodedTopics;
  readonly settings: Settings;
}

export interface DeviceMessage extends Published {
  /** This is its form in `telemetry`, if that is another. */
  readonly event?: Message;
}

/** What a device publishes is its event. On a topic of its profile it is also a message like any client's, and there a decoder's events may take its place. */
export class DeviceIntake implements Intake<DeviceMessage> {
  readonly #messages: Messages;
  readonly #events: Channel;
  #published: Channel | undefined;
  #last = { topic: '', isAzure: false };

  constructor(
    private readonly sender: Sender,
    rights: PublishRights,
    private readonly parts: DeviceIntakeParts,
  ) {
    this.#messages = new Messages(rights);
    this.#events = parts.ingress.open(sender, parts.telemetry);
  }

  get bytes(): number {
    return this.#events.bytes + (this.#published?.bytes ?? 0);
  }

  read(publish: Publish, mark?: Header): DeviceMessage {
    const message = this.#messages.read(publish, mark);
    const { body, properties, envelope } = message;
    if (envelope.retain || mark) this.#events.assertFit([message]);
    const structured = publish.properties && asCloudEvent(publish.properties, body, this.parts.settings.maxJsonDepth);
    if (!structured) return message;
    const converted = {
      ...properties,
      system: { ...properties.system, 'content-type': STRUCTURED_TYPE },
      envelope: structured === body ? envelope : { ...envelope, properties: { contentType: STRUCTURED_TYPE } },
    };
    return { ...message, event: { body: structured, properties: converted, sentBytes: sentBytesOf(message) } };
  }

  prepare(message: DeviceMessage) {
    const prepared = this.parts.publishing.prepare(message, true);
    const refreshed = this.#isAzure(message.envelope.topic) ? undefined : this.parts.decodedTopics.refresh();
    return refreshed ? Promise.all([prepared, refreshed]).then(([refusal]) => refusal) : prepared;
  }

  send(message: DeviceMessage): Promise<unknown> {
    const { ingress, mqttMessages, decodedTopics } = this.parts;
    const { topic } = message.envelope;
    if (this.#isAzure(topic)) return this.#events.send(message.event ?? message);
    const published = (this.#published ??= ingress.open(this.sender, mqttMessages)).send(message);
    return decodedTopics.decoderOf(topic)
      ? published
      : Promise.all([published, this.#events.send(message.event ?? message)]);
  }

  #isAzure(topic: string): boolean {
    if (topic !== this.#last.topic) this.#last = { topic, isAzure: isHubTopic(topic) };
    return this.#last.isAzure;
  }
}
