import type { IPublishPacket, Packet } from 'mqtt-packet';
import type { Disconnect } from '#core/api';
import { errorText, type TidegateError } from '#core/base';
import type { Ingress } from '#streams/streams';
import { refusalOf, type Publish, type Published } from './messages.js';
import type { PacketSocket } from './packet-socket.js';
import { PUBACK_CODES } from './reason-codes.js';

/** This keeps one busy sender from filling the queue that all of them share. */
const UNSTORED_BYTES_PER_CONNECTION = 512 * 1024;
const OPEN_REQUESTS_PER_CONNECTION = 4;

/** Where one connection's publishes go. Each call throws a `TidegateError` for a message that it refuses. */
export interface Intake<Message extends Published = Published> {
  /** Counts all that it has sent. */
  readonly bytes: number;
  read(publish: Publish): Message;
  /** Does what must be done before the log has the message, if anything. */
  prepare(message: Message): Promise<TidegateError | undefined> | undefined;
  /** Messages that share a batch in Kafka may share the promise. */
  send(message: Message): Promise<unknown>;
}

export interface UplinkOwner {
  /** It has not stored a message. If `isTold`, the sender has its answer, and the connection can go on. */
  onRefusal(why: Disconnect, isTold: boolean): void;
  close(why: Disconnect): void;
  /** The sender is a broker. It would repeat a refused message for ever, and hold back all that follow. */
  readonly isBridge?: boolean;
  /** A session that outlasts its connection stores `unreleased` here. */
  saveUnreleased?(): Promise<void> | undefined;
}

/** One connection's publishes that share a batch in Kafka, and so are acknowledged together. */
interface Run {
  readonly stored: Promise<unknown>;
  readonly packetIds: number[];
  /** What the intake had sent by its end. */
  endBytes: number;
}

/** It resolves once the work is done, to why it was refused if it was. */
type Outcome = Promise<Disconnect | void>;

/** Carries one connection's publishes into the log in their order, and acknowledges what the log has stored. */
export class Uplink<Message extends Published = Published> {
  /** Resolves when every publish so far is acknowledged or has failed. */
  settled: Promise<void> = Promise.resolve();
  /** These are the ids of the stored publishes at QoS 2 that the sender may still repeat. */
  readonly unreleased: Set<number | undefined>;

  #run: Run | undefined;
  #storedBytes = 0;
  #serving: Promise<unknown> = this.settled;
  /** Counts the requests whose turn to be acknowledged has not passed. */
  #openRequests = 0;
  /** This is the last of the publishes that wait before they enter the log. Later ones must not pass them. */
  #waiting: Promise<unknown> | undefined;
  readonly #storingOnce = new Map<number | undefined, Outcome>();

  constructor(
    private readonly intake: Intake<Message>,
    private readonly ingress: Ingress,
    private readonly socket: PacketSocket,
    private readonly owner: UplinkOwner,
    unreleased: readonly number[] = [],
  ) {
    this.unreleased = new Set(unreleased);
  }

  publish(packet: IPublishPacket): void {
    const { qos, messageId } = packet;
    if (messageId === 0) return this.owner.close({ code: 'protocol', reason: 'A publish had the packet id 0.' });
    try {
      if (qos === 2) this.#acknowledgeInTurn(packet, this.#storeOnce(packet));
      else this.send(this.intake.read(packet), packet);
    } catch (error) {
      const why = this.#refused(error);
      const isTold = this.#canTell(packet);
      if (isTold) this.#inTurn(undefined, () => this.#acknowledge(packet, why));
      this.owner.onRefusal(why, isTold);
    }
  }

  /** A will has no packet to acknowledge. */
  send(message: Message, packet: Pick<IPublishPacket, 'qos' | 'messageId'> = { qos: 0 }): void {
    const prepared = this.intake.prepare(message);
    if (prepared || this.#waiting) return this.#acknowledgeInTurn(packet, this.#storeAfter(prepared, message));
    const stored = this.intake.send(message);
    if (this.#run?.stored !== stored) this.#run = this.#startRun(stored);
    this.#run.endBytes = this.intake.bytes;
    if (packet.qos === 1) this.#run.packetIds.push(packet.messageId ?? 0);
  }

  /** The sender may use the id for a new message once it has the answer, so that waits until the id is forgotten for good. */
  release(messageId: number | undefined): void {
    const saved = this.unreleased.delete(messageId) ? this.owner.saveUnreleased?.() : undefined;
    this.#inTurn(saved, () => this.socket.send({ cmd: 'pubcomp', messageId, reasonCode: 0 }));
  }

  /** A publish that asks the hub for something. They are served one at a time, and wait for no telemetry. */
  request(packet: IPublishPacket, serve: () => Promise<void>): void {
    const served = this.#serving.then(serve);
    this.#serving = served.catch(() => {});
    this.#acknowledgeInTurn(packet, served);
  }

  /** When there is no room, a sender is not read again until what it has sent is stored. */
  applyBackpressure(): void {
    const unstoredBytes = this.intake.bytes - this.#storedBytes;
    const isOverLimit = unstoredBytes > (this.ingress.isFull ? 0 : UNSTORED_BYTES_PER_CONNECTION);
    if (isOverLimit || this.#openRequests > OPEN_REQUESTS_PER_CONNECTION) this.socket.holdUntil(this.settled);
  }

  #storeOnce(packet: IPublishPacket): Outcome | undefined {
    const { messageId } = packet;
    if (this.#storingOnce.has(messageId) || this.unreleased.has(messageId)) return this.#storingOnce.get(messageId);
    const message = this.intake.read(packet);
    const outcome = this.#storeAfter(this.intake.prepare(message), message)
      .then(async (why) => {
        if (why) return why;
        this.unreleased.add(messageId);
        return this.owner.saveUnreleased?.();
      })
      .finally(() => this.#storingOnce.delete(messageId));
    this.#storingOnce.set(messageId, outcome);
    return outcome;
  }

  /** After a failure those behind it fail too, since storing them would leave a hole in the sender's order. */
  #storeAfter(prepared: Promise<TidegateError | undefined> | undefined, message: Message): Outcome {
    const entered = Promise.all([prepared, this.#waiting]).then(([refusal]) => {
      if (this.#waiting === entered) this.#waiting = undefined;
      try {
        if (refusal) throw refusal;
        return { stored: this.intake.send(message), endBytes: this.intake.bytes };
      } catch (error) {
        return { why: this.#refused(error) };
      }
    });
    this.#waiting = entered;
    return entered.then(async ({ stored, endBytes = 0, why }) => {
      await stored;
      this.#storedBytes = Math.max(this.#storedBytes, endBytes);
      return why;
    });
  }

  #refused(error: unknown): Disconnect {
    const why = refusalOf(error);
    this.ingress.countRefusal(error);
    return why;
  }

  /** In MQTT 3.1.1 any acknowledgement would mean "stored", so only a bridge gets one. */
  #canTell({ qos }: Pick<IPublishPacket, 'qos'>): boolean {
    return this.owner.isBridge === true || (qos > 0 && this.socket.version === 5);
  }

  #acknowledge({ qos, messageId }: Pick<IPublishPacket, 'qos' | 'messageId'>, why?: Disconnect): void {
    const reasonCode = why ? PUBACK_CODES[why.code] : 0;
    const packet = { cmd: qos === 1 ? 'puback' : 'pubrec', messageId, reasonCode } as Packet;
    if (qos > 0) this.socket.send(packet, undefined, why?.reason);
  }

  #acknowledgeInTurn(packet: Pick<IPublishPacket, 'qos' | 'messageId'>, outcome: Outcome | undefined): void {
    this.#inTurn(outcome, (why) => {
      if (!why || this.#canTell(packet)) this.#acknowledge(packet, why);
      if (why) this.owner.onRefusal(why, this.#canTell(packet));
    });
  }

  /** MQTT wants acknowledgements in the order of their publishes. */
  #inTurn(outcome: Outcome | undefined, answer: (why: Disconnect | undefined) => void): void {
    this.#openRequests++;
    this.#run = undefined;
    this.settled = Promise.all([this.settled, outcome])
      .then(([, why]) => answer(why ?? undefined), this.#fail)
      .finally(() => this.#openRequests--);
  }

  #startRun(stored: Promise<unknown>): Run {
    const run: Run = { stored, packetIds: [], endBytes: 0 };
    const mayBePassed = this.#openRequests > 0 || this.#run !== undefined;
    this.settled = (mayBePassed ? Promise.all([this.settled, stored]) : stored).then(() => {
      this.#storedBytes = Math.max(this.#storedBytes, run.endBytes);
      if (this.#run === run) this.#run = undefined;
      // A sender forgets a message once it is acknowledged, so that is done only when Kafka has it.
      if (run.packetIds.length > 0) this.socket.send(pubacks(run.packetIds));
    }, this.#fail);
    return run;
  }

  readonly #fail = (error: unknown): void =>
    this.owner.close({ code: 'hub-unavailable', reason: `What it sent could not be stored. ${errorText(error)}` });
}

const PUBACK_HEADER = 0x4002;

function pubacks(packetIds: readonly number[]): Buffer {
  const packets = Buffer.allocUnsafe(packetIds.length * 4);
  packetIds.forEach((id, index) => packets.writeInt32BE((PUBACK_HEADER << 16) | id, index * 4));
  return packets;
}
