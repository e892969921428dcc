import type { IPublishPacket } from 'mqtt-packet';
import type { Disconnect } from '#core/api';
import { errorText } from '#core/base';
import type { Channel, Ingress, Message } from '#streams/streams';
import { refusalOf, type Messages } from './messages.js';
import type { PacketSocket } from './packet-socket.js';
import { PUBACK_CODES } from './reason-codes.js';

/** This keeps one busy device from filling the queue that all of them share. */
const UNSTORED_BYTES_PER_CONNECTION = 512 * 1024;
const OPEN_REQUESTS_PER_CONNECTION = 4;

/** One connection's publishes that share a batch in Kafka, and so are acknowledged together. */
interface Run {
  readonly stored: Promise<void>;
  readonly packetIds: number[];
  /** What the channel had sent by its end. */
  endBytes: number;
}

/** Carries one connection's telemetry into the log, and acknowledges what the log has stored. */
export class Uplink {
  /** Resolves when every publish so far is acknowledged or has failed. */
  settled: Promise<void> = Promise.resolve();

  #run: Run | undefined;
  #storedBytes = 0;
  #serving: Promise<unknown> = this.settled;
  /** Counts the requests whose turn to be acknowledged has not passed. */
  #openRequests = 0;

  constructor(
    private readonly messages: Messages,
    private readonly channel: Channel,
    private readonly ingress: Ingress,
    private readonly socket: PacketSocket,
    private readonly onFault: (why: Disconnect) => void,
  ) {}

  /** Returns why it was refused, if it was. */
  publish(packet: IPublishPacket): Disconnect | undefined {
    try {
      return void this.send(this.messages.read(packet), packet.qos === 1 ? packet.messageId : undefined);
    } catch (error) {
      const refusal = refusalOf(error);
      this.ingress.countRefusal(error);
      // In MQTT 3.1.1 any PUBACK would mean "stored".
      if (this.socket.version === 5) this.#acknowledgeInTurn(packet, undefined, refusal);
      return refusal;
    }
  }

  /** A publish that asks the hub for something. They are served one at a time, and wait for no telemetry. */
  request(packet: IPublishPacket, serve: () => Promise<void>): void {
    const served = this.#serving.then(serve);
    this.#serving = served.catch(() => {});
    this.#acknowledgeInTurn(packet, served);
  }

  send(message: Message, packetId?: number): void {
    const stored = this.channel.send(message);
    if (this.#run?.stored !== stored) this.#run = this.#startRun(stored);
    this.#run.endBytes = this.channel.bytes;
    if (packetId !== undefined) this.#run.packetIds.push(packetId);
  }

  /** When there is no room, a device is not read again until what it has sent is stored. */
  applyBackpressure(): void {
    const unstoredBytes = this.channel.bytes - this.#storedBytes;
    const isOverLimit = unstoredBytes > (this.ingress.isFull ? 0 : UNSTORED_BYTES_PER_CONNECTION);
    if (isOverLimit || this.#openRequests > OPEN_REQUESTS_PER_CONNECTION) this.socket.holdUntil(this.settled);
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
    const run: Run = { stored, packetIds: [], endBytes: 0 };
    const due: Promise<unknown> = this.#openRequests > 0 ? Promise.all([this.settled, stored]) : stored;
    this.settled = due.then(
      () => {
        this.#storedBytes = run.endBytes;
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
