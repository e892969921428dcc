import type { IPublishPacket } from 'mqtt-packet';
import type { Disconnect } from '#devices';
import { deviceHeaders, type Header, type NewRecord, type Sender } from '#events';
import { parseTelemetryTopic, telemetryTopic } from './topics.js';

type Message = Pick<IPublishPacket, 'topic' | 'payload'> & { readonly retain?: boolean };

/** Turns what one authenticated device sends into records, or says why it may not send it. */
export class Messages {
  readonly key: Buffer;
  /** Devices repeat their topic, so its headers are encoded once. */
  #last: (Omit<Message, 'payload'> & { headers: Buffer; bytes: number }) | undefined;

  constructor(
    private readonly sender: Sender & { readonly modelId?: string },
    private readonly maxMessageBytes: number,
  ) {
    this.key = Buffer.from(sender.deviceId);
  }

  toRecord({ topic, payload, retain }: Message, extra?: Header): NewRecord | Disconnect {
    const { deviceId, modelId } = this.sender;
    let described = this.#last;
    if (extra || described?.topic !== topic || described.retain !== retain) {
      const bag = parseTelemetryTopic(topic, deviceId);
      if (!bag)
        return { code: 'foreign-topic', reason: `It may publish to "${telemetryTopic(deviceId)}", not to "${topic}".` };
      const system = { ...bag.system, ...(modelId && { 'dt-dataschema': modelId }) };
      const application = [...bag.application];
      if (retain) application.push(['mqtt-retain', 'true']);
      if (extra) application.push(extra);
      described = { topic, retain, headers: deviceHeaders(this.sender, { system, application }), bytes: bag.bytes };
      if (!extra) this.#last = described;
    }
    const size = payload.length + described.bytes;
    if (size > this.maxMessageBytes) {
      return { code: 'too-large', reason: `A message had ${size} bytes, and the limit is ${this.maxMessageBytes}.` };
    }
    return { key: this.key, headers: described.headers, body: payload as Buffer };
  }
}
