// The events that the workloads read. Each follows from the seed and its number alone, and none needs a hub.
import { getOrAdd, groupBy, itemAt } from '#core/base';
import { deviceHeaders, type NewRecord } from '#core/events';

export const READING = 'contoso.sensors.reading';
export const ALARM = 'contoso.alarms.door';

/** A thousand devices send this many in a millisecond of their own time. */
const EVENTS_A_MS = 20;
/** At 25 ms between a device's events, it sends for 1 s and then rests for as long. */
const EVENTS_A_SPELL = 40;
/** These two divide a spell, so no array spans a rest, and no two spikes meet across one. */
const EVENTS_AN_ARRAY = 5;
const EVENTS_A_SPIKE = 20;
/** A prime, so that every device has its alarms. */
const EVENTS_AN_ALARM = 23;
const EVENTS_A_STATE = 13;
const FIRMWARES = 251;

const DEVICE_TYPES = ['freezer', 'chiller', 'Kühltruhe', 'ice maker', 'cold room'];
const PLANTS = ['/plants/leeds', '/plants/malmo/hall-2', '/plants/osaka'];
const STATES = ['cooling', 'idle', 'defrosting'];
const NOTES = [
  'Tür geöffnet',
  'set to −18 °C',
  'label says "keep shut"',
  'line 1\nline 2',
  'C:\\logs',
  '冷凍庫 ❄',
  '🧊',
];

export interface Reading {
  readonly id: string;
  readonly device: string;
  readonly deviceType: string;
  readonly type: string;
  readonly timeMs: number;
  readonly temperature: number;
  readonly state: string;
  readonly currents: readonly number[];
  readonly humidity: number | undefined;
  readonly battery: number | undefined;
  readonly note: string | undefined;
}

/** Gives a number from 0 up to 1 that follows from its arguments. The mixing is MurmurHash3's last step. */
export function chance(seed: number, index: number, salt: number): number {
  let bits = Math.imul(index + 1, 0x9e3779b1) ^ Math.imul(seed * 64 + salt, 0x27d4eb2f);
  bits = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b);
  bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
  return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
}

const MEMBERS = ['specversion', 'type', 'source', 'subject', 'id', 'time', 'data'];
const DATA_MEMBERS = ['device_id', 'device_type', 'temperature', 'state', 'currents', 'humidity', 'battery', 'note'];

const escaped = (letter: string) => `\\u${letter.charCodeAt(0).toString(16).padStart(4, '0')}`;
const deviceId = (number: number) => `sensor-${number}`;
const sendsArrays = (number: number) => (number >> 1) % 50 === 7;
const isHot = (number: number) => number % 100 === 42;

export interface Fleet {
  readonly count: number;
  /** An even number. Each device sends as often, however many there are. */
  readonly devices?: number;
  readonly seed?: number;
  readonly firstMs?: number;
}

/**
 * Devices come in pairs that take turns, so the rate is steady and each device has sessions.
 * To profile without a hub, use `[...new Readings({ count: 500_000 }).records()]`.
 */
export class Readings {
  readonly count: number;
  readonly devices: number;
  readonly eventsAMs: number;
  readonly #pairs: number;
  readonly #seed: number;
  readonly #firstMs: number;
  readonly #senders = new Map<number, Omit<NewRecord, 'body'>>();
  readonly #orders = new Map<number, string[]>();

  constructor({ count, devices = 1000, seed = 1, firstMs = Date.UTC(2026, 0) }: Fleet) {
    this.count = count;
    this.devices = devices;
    this.eventsAMs = (EVENTS_A_MS * devices) / 1000;
    this.#pairs = devices / 2;
    this.#seed = seed;
    this.#firstMs = firstMs;
  }

  /** The devices that send each event in a message of its own. */
  get plainSenders(): string[] {
    return Array.from({ length: this.devices }, (_, number) => (sendsArrays(number) ? [] : deviceId(number))).flat();
  }

  at(index: number): Reading {
    const below = (limit: number, salt: number, of = index) => Math.floor(chance(this.#seed, of, salt) * limit);
    const turn = this.#turnOf(index);
    const number = this.#senderOf(index);
    // A route cannot look into an array as Flink does, so nothing in an array is worth routing.
    const isRouted = !sendsArrays(number);
    // A spike is too short to lift the mean of eight readings above 24, and a hot device is always above that.
    const leastTenths = isHot(number) ? 241 : isRouted && turn % EVENTS_A_SPIKE === 0 ? 301 : 180;
    const currents = [];
    for (let left = 1 + below(4, 1); left > 0; left--) currents.push(below(1000, 16 + left) / 100);
    return {
      id: `e${index}`,
      device: deviceId(number),
      deviceType: itemAt(DEVICE_TYPES, number % DEVICE_TYPES.length),
      type: index % EVENTS_AN_ALARM === 0 ? ALARM : READING,
      // Odd, so none is on a window's edge, where Tidegate counts it in the earlier window and the peers in the later.
      timeMs: this.#firstMs + (Math.floor(index / this.eventsAMs) | 1),
      temperature: (leastTenths + below(41, 2)) / 10,
      state: itemAt(STATES, below(STATES.length, 3, number + this.devices * Math.floor(turn / EVENTS_A_STATE))),
      currents,
      humidity: below(10, 4) < 7 ? 30 + below(50, 5) : undefined,
      battery: isRouted && below(2, 6) === 0 ? below(100, 7) : undefined,
      note: below(10, 8) === 0 ? itemAt(NOTES, below(NOTES.length, 9)) : undefined,
    };
  }

  /** Each device's readings, in order. */
  *byDevice(): Iterable<Reading[]> {
    for (let pair = 0; pair < this.#pairs; pair++) {
      const own = [];
      for (let index = pair; index < this.count; index += this.#pairs) own.push(this.at(index));
      yield* groupBy(own, ({ device }) => device).values();
    }
  }

  /** The messages that these events complete, as the device gateway stores them. */
  *records(from = 0, end = this.count): Generator<NewRecord> {
    for (let index = from; index < end; index++) {
      const number = this.#senderOf(index);
      const body = sendsArrays(number) ? this.#arrayEndingAt(index) : this.#jsonAt(index);
      if (body === undefined) continue;
      const { key, headers } = getOrAdd(this.#senders, number, () => ({
        key: Buffer.from(deviceId(number)),
        headers: deviceHeaders({ deviceId: deviceId(number), generationId: '1' }, { system: {}, application: [] }),
      }));
      yield { key, headers, body: Buffer.from(body) };
    }
  }

  /** Counts the spells of the sender's pair, in which its two devices take turns. */
  protected spellOf(index: number): number {
    return Math.floor(this.#turnOf(index) / EVENTS_A_SPELL);
  }

  protected eventAt(index: number): object {
    const { id, device, deviceType, type, timeMs, temperature, state, currents, humidity, battery, note } =
      this.at(index);
    return {
      specversion: '1.0',
      type,
      source: itemAt(PLANTS, (this.#senderOf(index) % FIRMWARES) % PLANTS.length),
      subject: device,
      id,
      time: new Date(timeMs).toISOString(),
      data: { device_id: device, device_type: deviceType, temperature, state, currents, humidity, battery, note },
    };
  }

  /** It counts a pair's events, from a start that differs between pairs. */
  #turnOf(index: number): number {
    return Math.floor(index / this.#pairs) + (index % this.#pairs);
  }

  #senderOf(index: number): number {
    return (index % this.#pairs) * 2 + (this.spellOf(index) % 2);
  }

  #arrayEndingAt(index: number): string | undefined {
    const earlier = this.#turnOf(index) % EVENTS_AN_ARRAY;
    if (earlier < EVENTS_AN_ARRAY - 1 && index + this.#pairs < this.count) return undefined;
    const indexes = Array.from({ length: earlier + 1 }, (_, place) => index - (earlier - place) * this.#pairs);
    return `[${indexes.flatMap((each) => (each < 0 ? [] : this.#jsonAt(each))).join()}]`;
  }

  /** Each firmware has its own order of members. Some indent, and some escape all that is not ASCII. */
  #jsonAt(index: number): string {
    const firmware = this.#senderOf(index) % FIRMWARES;
    const order = getOrAdd(this.#orders, firmware, () =>
      [...MEMBERS, ...DATA_MEMBERS]
        .map((name, place) => ({ name, rank: chance(this.#seed, firmware, 32 + place) }))
        .sort((a, b) => a.rank - b.rank)
        .map(({ name }) => name),
    );
    const json = JSON.stringify(this.eventAt(index), order, firmware % 10 === 0 ? 1 : 0);
    return firmware % 4 === 0 ? json.replace(/[\u0080-\uffff]/g, escaped) : json;
  }
}
