import type { IPublishPacket } from 'mqtt-packet';
import { errorText } from '#core/base';
import type { NewRecord } from '#core/events';
import type { Disconnect, DisconnectCode } from '#devices/registry';
import { partitionForKey, type LogWriter } from '#platform/kafka';
import type { RefusalReason, Tally } from '#platform/service';
import type { Messages } from './messages.js';
import type { PacketSocket } from './packet-socket.js';
import { PUBACK_CODES } from './reason-codes.js';

export interface Telemetry {
  readonly writer: LogWriter;
  readonly partitions: number;
  readonly gatewayQueueBytes: number;
  readonly tally: Tally;
}

/** So that one busy device cannot fill the queue that all of them share. */
const UNSTORED_BYTES_PER_CONNECTION = 512 * 1024;
const OPEN_REQUESTS_PER_CONNECTION = 4;

const REFUSAL_REASONS: Partial<Record<DisconnectCode, RefusalReason>> = {
  'foreign-topic': 'forbidden',
  'too-large': 'too_large',
};

/** One connection's publishes that share a batch in Kafka, and so are acknowledged together. */
interface Run {
  readonly stored: Promise<void>;
  readonly packetIds: number[];
  events: number;
  bytes: number;
}

/** Carries one connection's telemetry into the log, and acknowledges what the log has stored. */
export class Uplink {
  /** Resolves when every publish so far is acknowledged or has failed. */
  settled: Promise<void> = Promise.resolve();

  readonly #partition: number;
  #run: Run | undefined;
  #unstoredBytes = 0;
  #serving: Promise<unknown> = this.settled;
  /** Those whose turn to be acknowledged has not passed. */
  #openRequests = 0;

  constructor(
    private readonly messages: Messages,
    private readonly telemetry: Telemetry,
    private readonly socket: PacketSocket,
    private readonly onFault: (why: Disconnect) => void,
  ) {
    this.#partition = partitionForKey(messages.key, telemetry.partitions);
  }

  /** Returns why it was refused, if it was. */
  publish(packet: IPublishPacket): Disconnect | undefined {
    const record = this.messages.toRecord(packet);
    if (!('code' in record)) return void this.append(record, packet.qos === 1 ? packet.messageId : undefined);
    const { tally } = this.telemetry;
    tally.received++;
    tally.refused[REFUSAL_REASONS[record.code] ?? 'invalid']++;
    // In MQTT 3.1.1 any PUBACK would mean "stored".
    if (this.socket.version === 5) this.#acknowledgeInTurn(packet, undefined, record);
    return record;
  }

  /** A publish that asks the hub for something. They are served one at a time, and wait for no telemetry. */
  request(packet: IPublishPacket, serve: () => Promise<void>): void {
    const served = this.#serving.then(serve);
    this.#serving = served.catch(() => {});
    this.#acknowledgeInTurn(packet, served);
  }

  append(record: NewRecord, packetId?: number): void {
    const stored = this.telemetry.writer.append(this.#partition, record);
    if (this.#run?.stored !== stored) this.#run = this.#startRun(stored);
    const bytes = record.body.length + record.headers.length;
    this.telemetry.tally.received++;
    this.#run.events++;
    this.#run.bytes += bytes;
    this.#unstoredBytes += bytes;
    if (packetId !== undefined) this.#run.packetIds.push(packetId);
  }

  /** When there is no room, a device is not read again until what it has sent is stored. */
  applyBackpressure(): void {
    const { writer, gatewayQueueBytes } = this.telemetry;
    if (this.#openRequests > OPEN_REQUESTS_PER_CONNECTION) return this.socket.holdUntil(this.settled);
    if (this.#unstoredBytes === 0) return;
    if (this.#unstoredBytes > UNSTORED_BYTES_PER_CONNECTION || writer.queuedBytes > gatewayQueueBytes) {
      this.socket.holdUntil(this.settled);
    }
  }

  /** MQTT wants PUBACKs in the order of their publishes. */
  #acknowledgeInTurn(
    { qos, messageId }: IPublishPacket,
    served: Promise<void> | undefined,
    refusal?: Disconnect,
  ): void {
    const reasonCode = refusal ? PUBACK_CODES[refusal.code] : 0;
    this.#openRequests++;
    this.#run = undefined;
    this.settled = Promise.all([this.settled, served])
      .then(
        () =>
          void (qos === 1 && this.socket.send({ cmd: 'puback', messageId, reasonCode }, undefined, refusal?.reason)),
        (error) =>
          this.onFault({ code: 'hub-unavailable', reason: `Its answer could not be stored. ${errorText(error)}` }),
      )
      .finally(() => this.#openRequests--);
  }

  #startRun(stored: Promise<void>): Run {
    const run: Run = { stored, packetIds: [], events: 0, bytes: 0 };
    const { tally } = this.telemetry;
    const due: Promise<unknown> = this.#openRequests > 0 ? Promise.all([this.settled, stored]) : stored;
    this.settled = due.then(
      () => {
        this.#unstoredBytes -= run.bytes;
        tally.stored += run.events;
        // A device forgets an event once it is acknowledged, so this is the only place that does it.
        if (run.packetIds.length > 0) this.socket.send(pubacks(run.packetIds));
      },
      (error) => {
        tally.refused.unavailable += run.events;
        this.onFault({ code: 'hub-unavailable', reason: `Its events could not be stored. ${errorText(error)}` });
      },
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
