import type { IPublishPacket } from 'mqtt-packet';
import type { Disconnect } from '#devices';
import { partitionForKey, type LogWriter } from '#event-log';
import type { NewRecord } from '#events';
import { errorText } from '#foundation';
import type { Messages } from './messages.js';
import type { PacketSocket } from './packet-socket.js';

export interface Telemetry {
  readonly writer: LogWriter;
  readonly partitions: number;

  readonly gatewayQueueBytes: number;
}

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

  readonly #partition: number;
  #run: Run | undefined;
  #unstoredBytes = 0;

  constructor(
    private readonly messages: Messages,
    private readonly telemetry: Telemetry,
    private readonly socket: PacketSocket,
    private readonly onFault: (why: Disconnect) => void,
  ) {
    this.#partition = partitionForKey(messages.key, telemetry.partitions);
  }

  publish(packet: IPublishPacket): void {
    if (packet.qos === 2)
      return this.onFault({ code: 'protocol', reason: 'QoS 2 is not supported. Publish with QoS 0 or 1.' });
    if (packet.messageId === 0)
      return this.onFault({ code: 'protocol', reason: 'A QoS 1 publish had the packet id 0.' });
    const record = this.messages.toRecord(packet);
    if ('code' in record) this.onFault(record);
    else this.append(record, packet.qos === 1 ? packet.messageId : undefined);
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
