import type { Delivery, EncodedPacket, Flight } from '#devices/broker';
import type { PacketSocket } from '../packet-socket.js';
import { packetOf } from './publish-packet.js';

/** Telegraf acknowledges only once it has written a thousand. */
const WIDEST_WINDOW = 4096;
const WRITE_BYTES = 64 * 1024;
const RELEASE: EncodedPacket = { bytes: Buffer.from([0x62, 2, 0, 0]), idAt: 2 };

interface Sent {
  readonly qos: 1 | 2;
  readonly slot: number;
  readonly offset: number;
  isReleased: boolean;
  /** A shared subscription takes back what its member leaves unanswered. */
  readonly shared: { readonly group: object; readonly delivery: Delivery } | undefined;
}

export interface OutflowOwner {
  /** There is room again. */
  deliver(): void;
  onTooLarge(topic: string, bytes: number): void;
  /** A session that outlasts its connection stores `flights` here. */
  saveFlights?: (() => Promise<void>) | undefined;
}

/** Sends one client its messages, many to a write, and knows which of them it has not acknowledged. */
export class Outflow {
  /** This rises with each change that a stored session should have. */
  changes = 0;
  readonly #sent = new Map<number, Sent>();
  /** An earlier connection has sent these, and this one has yet to. */
  readonly #owed = new Map<number, Flight>();
  readonly #answered = new Set<number>();
  readonly #window: number;
  #lastPacketId = 0;
  #unwritten: EncodedPacket[] = [];
  #unwrittenIds: number[] = [];
  #unwrittenBytes = 0;
  #saving: 'no' | 'due' | 'running' = 'no';
  #isDueAgain = false;

  constructor(
    private readonly socket: PacketSocket,
    private readonly owner: OutflowOwner,
    receiveMaximum: number | undefined,
    flights: readonly Flight[],
  ) {
    this.#window = Math.min(WIDEST_WINDOW, receiveMaximum || Infinity);
    for (const flight of flights) {
      if (flight.isReleased) this.#release(flight.packetId, flight);
      else this.#owed.set(flight.packetId, flight);
    }
  }

  get hasRoom(): boolean {
    return this.#sent.size < this.#window && this.#saving !== 'running' && this.socket.takesMore;
  }

  /** These are the session's own. */
  get flights(): Flight[] {
    const sent = [...this.#sent].flatMap(([packetId, { shared, ...flight }]) =>
      shared ? [] : { packetId, ...flight },
    );
    return [...sent, ...this.#owed.values()];
  }

  unansweredOf(group: object): Delivery[] {
    return [...this.#sent.values()].flatMap(({ shared }) => (shared?.group === group ? shared.delivery : []));
  }

  send(given: Delivery, shared?: Sent['shared']): void {
    const owed = given.packetId === undefined ? undefined : this.#owed.get(given.packetId);
    // It has answered before the message could be sent again.
    if (given.packetId !== undefined && this.#answered.delete(given.packetId)) return;
    const delivery = owed ? { ...given, qos: owed.qos } : given;
    const packet = packetOf(delivery, this.socket.version);
    this.changes++;
    if (!packet) return;
    const { qos, publication } = delivery;
    if (!this.socket.fits(packet.bytes.length)) return this.owner.onTooLarge(publication.topic, packet.bytes.length);
    if (qos === 0) return this.#write(packet, 0);
    const packetId = owed?.packetId ?? this.#freePacketId();
    if (owed) this.#owed.delete(packetId);
    this.#sent.set(packetId, { qos, slot: publication.slot, offset: publication.offset, isReleased: false, shared });
    if (qos === 2) this.#saveBeforeWriting();
    this.#write(packet, packetId);
  }

  /** Takes a PUBACK or a PUBCOMP. */
  complete(packetId = 0): void {
    this.#sent.delete(packetId);
    this.changes++;
  }

  /** Takes a PUBREC. */
  receive(packetId = 0, reasonCode = 0): void {
    const sent = this.#sent.get(packetId) ?? this.#owed.get(packetId);
    if (this.#owed.delete(packetId)) this.#answered.add(packetId);
    if (reasonCode >= 0x80) this.complete(packetId);
    else this.#release(packetId, sent ?? { slot: -1, offset: -1 });
  }

  /** What cannot be sent again must not keep its id, or the client would take the next one under it for a repeat. */
  giveUpOwed(isStillOwed: (packetId: number) => boolean): void {
    for (const [packetId, flight] of this.#owed) {
      if (isStillOwed(packetId)) continue;
      this.#owed.delete(packetId);
      if (flight.qos === 2) this.#release(packetId, flight);
    }
  }

  get owesAny(): boolean {
    return this.#owed.size > 0;
  }

  flush(): void {
    if (this.#unwrittenBytes === 0 || this.#saving === 'running') return;
    const bytes = this.#takeUnwritten();
    if (this.#saving === 'no') return void this.socket.send(bytes);
    this.#saving = 'running';
    const onSaved = () => {
      this.socket.send(bytes);
      this.#saving = this.#isDueAgain ? 'due' : 'no';
      this.#isDueAgain = false;
      this.owner.deliver();
    };
    // A failure has closed the connection.
    this.owner.saveFlights?.().then(onSaved, () => {});
  }

  /** At QoS 2 each step is stored before the client sees it, so that no crash can have it deliver a message twice. */
  #saveBeforeWriting(): void {
    if (this.#saving === 'running') this.#isDueAgain = true;
    else if (this.owner.saveFlights) this.#saving = 'due';
  }

  #release(packetId: number, { slot, offset }: Pick<Flight, 'slot' | 'offset'>): void {
    this.#sent.set(packetId, { qos: 2, slot, offset, isReleased: true, shared: undefined });
    this.#saveBeforeWriting();
    this.#write(RELEASE, packetId);
  }

  #freePacketId(): number {
    let packetId = this.#lastPacketId;
    do packetId = (packetId % 0xffff) + 1;
    while (this.#sent.has(packetId) || this.#owed.has(packetId));
    return (this.#lastPacketId = packetId);
  }

  #write(packet: EncodedPacket, packetId: number): void {
    this.#unwritten.push(packet);
    this.#unwrittenIds.push(packetId);
    if ((this.#unwrittenBytes += packet.bytes.length) >= WRITE_BYTES) this.flush();
  }

  #takeUnwritten(): Buffer {
    const all = Buffer.allocUnsafe(this.#unwrittenBytes);
    let at = 0;
    this.#unwritten.forEach(({ bytes, idAt }, index) => {
      all.set(bytes, at);
      if (idAt >= 0) all.writeUInt16BE(this.#unwrittenIds[index] ?? 0, at + idAt);
      at += bytes.length;
    });
    this.#unwritten = [];
    this.#unwrittenIds = [];
    this.#unwrittenBytes = 0;
    return all;
  }
}
