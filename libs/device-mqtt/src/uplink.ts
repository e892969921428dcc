import type { IPublishPacket } from 'mqtt-packet';
import type { Disconnect } from '#devices';
import { partitionForKey, type LogWriter } from '#event-log';
import { deviceHeaders, type Header, type NewRecord, type Sender } from '#events';
import { errorText } from '#foundation';
import type { PacketSocket } from './packet-socket.js';
import { parseTelemetryTopic, telemetryTopic } from './topics.js';

export interface Telemetry {
  readonly writer: LogWriter;
  readonly partitions: number;
  readonly maxMessageBytes: number;
  readonly gatewayQueueBytes: number;
}

type Message = Pick<IPublishPacket, 'topic' | 'payload' | 'retain'>;

/** So that one busy device cannot fill the queue that all of them share. */
const UNSTORED_BYTES_PER_CONNECTION = 512 * 1024;

/** One connection's publishes that share a batch in Kafka, and so are acknowledged together. */
interface Run {
  readonly stored: Promise<void>;
  readonly packetIds: number[];
  bytes: number;
}

/** Carries one connection's telemetry into the log, and acknowledges what the log has stored. */
export class Uplink {
  /** Resolves when every publish so far is acknowledged or has failed. */
  settled: Promise<void> = Promise.resolve();
  readonly #key: Buffer;
  readonly #partition: number;
  #run: Run | undefined;
  #unstoredBytes = 0;
  /** Devices repeat their topic, so its headers are encoded once. */
  #last: { topic: string; retain: boolean; headers: Buffer; bytes: number } | undefined;

  constructor(
    private readonly sender: Sender & { readonly modelId?: string },
    private readonly telemetry: Telemetry,
    private readonly socket: PacketSocket,
    private readonly onFault: (why: Disconnect) => void,
  ) {
    this.#key = Buffer.from(sender.deviceId);
    this.#partition = partitionForKey(this.#key, telemetry.partitions);
  }

  publish(packet: IPublishPacket): void {
    if (packet.qos === 2)
      return this.onFault({ code: 'protocol', reason: 'QoS 2 is not supported. Publish with QoS 0 or 1.' });
    if (packet.messageId === 0)
      return this.onFault({ code: 'protocol', reason: 'A QoS 1 publish had the packet id 0.' });
    const record = this.toRecord(packet);
    if ('code' in record) this.onFault(record);
    else this.append(record, packet.qos === 1 ? packet.messageId : undefined);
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
    const limit = this.telemetry.maxMessageBytes;
    if (size > limit) return { code: 'too-large', reason: `A message had ${size} bytes, and the limit is ${limit}.` };
    return { key: this.#key, headers: described.headers, body: payload as Buffer };
  }

  append(record: NewRecord, packetId?: number): void {
    const stored = this.telemetry.writer.append(this.#partition, record);
    if (this.#run?.stored !== stored) this.#run = this.#startRun(stored);
    const bytes = record.body.length + record.headers.length;
    this.#run.bytes += bytes;
    this.#unstoredBytes += bytes;
    if (packetId !== undefined) this.#run.packetIds.push(packetId);
  }

  /** When there is no room, a device is not read again until what it has sent is stored. */
  applyBackpressure(): void {
    const { writer, gatewayQueueBytes } = this.telemetry;
    if (this.#unstoredBytes === 0) return;
    if (this.#unstoredBytes > UNSTORED_BYTES_PER_CONNECTION || writer.queuedBytes > gatewayQueueBytes) {
      this.socket.holdUntil(this.settled);
    }
  }

  #startRun(stored: Promise<void>): Run {
    const run: Run = { stored, packetIds: [], bytes: 0 };
    this.settled = stored.then(
      () => {
        this.#unstoredBytes -= run.bytes;
        // A device forgets an event once it is acknowledged, so this is the only place that does it.
        if (run.packetIds.length > 0) this.socket.send(pubacks(run.packetIds));
      },
      (error) =>
        this.onFault({ code: 'hub-unavailable', reason: `Its events could not be stored. ${errorText(error)}` }),
    );
    return run;
  }
}

const PUBACK_HEADER = 0x4002;

function pubacks(packetIds: readonly number[]): Buffer {
  const packets = Buffer.allocUnsafe(packetIds.length * 4);
  packetIds.forEach((id, index) => packets.writeInt32BE((PUBACK_HEADER << 16) | id, index * 4));
  return packets;
}
