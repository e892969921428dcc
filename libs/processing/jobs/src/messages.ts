import { groupBy, type NonEmpty } from '#core/base';
import {
  afterVarint,
  deviceIdAt,
  deviceIdOf,
  isKeyedByDevice,
  originIn,
  propertiesOf,
  RecordView,
  varintAt,
} from '#core/events';
import { Bytes } from '#core/scanner';
import {
  Events,
  fieldOf,
  metadataOf,
  recordOf,
  TIME,
  type Envelopes,
  type FromMessage,
  type Input,
  type Label,
} from '#languages/stream-sql';
import { isHistory } from '#streams/leases';
import { HUB_FIELDS, IOT_HUB, iotHubOf, PARTITION_ID } from './hub-fields.js';
import type { Reading } from './job-binder.js';

/** A message is noted as these numbers, which are those of its `RecordView`. */
const AT = { partition: 0, offset: 1, arrivalMs: 2, keyAt: 3, keyEnd: 4, bodyAt: 5, headersAt: 6, end: 7 } as const;
const NOTED = 8;
/** From this position, only backfill is history. */
const ALL_LIVE = { liveFrom: 0 };
const FULL_BYTES = 256 * 1024;

/** These are some records of one stream on their way into a query, with no object for any. */
export class Messages implements Envelopes {
  readonly added = HUB_FIELDS;
  readonly events: Events;
  /** These read the stream. */
  readonly inputs: readonly Input[];
  readonly #stream: Reading['stream'];
  readonly #sources = [Bytes.NONE];
  #numbers = new Float64Array(NOTED);
  #bytes = 0;
  readonly #releases: (() => void)[] = [];
  readonly #cause = { partition: 0, offset: 0.5, arrivalMs: 0.5, isMuted: false, wasLive: false, isRelayed: false };

  constructor(readings: readonly [Reading, ...Reading[]], maxJsonDepth: number) {
    this.#stream = readings[0].stream;
    this.inputs = readings.map(({ input }) => input);
    this.events = new Events(this.#stream.name, this, maxJsonDepth);
  }

  hasRoomFor(rows: number): boolean {
    return this.events.size < rows && this.#bytes < FULL_BYTES;
  }

  add(record: RecordView, isMuted: boolean, isRelayed: boolean): void {
    const message = this.events.messageCount;
    const at = message * NOTED;
    const source = Bytes.of(record.bytes);
    if (at === this.#numbers.length) this.#grow();
    const numbers = this.#numbers;
    const cause = this.#cause;
    numbers[at + AT.partition] = cause.partition = record.partition;
    numbers[at + AT.offset] = cause.offset = record.offset;
    numbers[at + AT.arrivalMs] = cause.arrivalMs = record.arrivalMs;
    numbers[at + AT.keyAt] = record.keyAt;
    numbers[at + AT.keyEnd] = record.keyEnd;
    numbers[at + AT.bodyAt] = record.bodyAt;
    numbers[at + AT.headersAt] = record.headersAt;
    numbers[at + AT.end] = record.end;
    cause.isMuted = isMuted;
    cause.wasLive = isMuted && !isHistory(ALL_LIVE, record);
    cause.isRelayed = isRelayed;
    this.#sources[message] = source;
    this.#bytes += record.headersAt - record.bodyAt;
    this.events.add(source, record.bodyAt, record.headersAt, cause);
  }

  /** Takes what lets others use the bytes of its records. */
  releaseLater(release: () => void): void {
    this.#releases.push(release);
  }

  clear(): void {
    this.#sources.fill(Bytes.NONE, 0, this.events.messageCount);
    this.events.clear();
    for (const release of this.#releases.splice(0)) release();
    this.#bytes = 0;
  }

  find(partition: number, offset: number): RecordView | undefined {
    for (let message = 0; message < this.events.messageCount; message++)
      if (this.#get(message, AT.offset) === offset && this.#get(message, AT.partition) === partition)
        return this.#recordAt(message);
    return undefined;
  }

  readonly key: FromMessage = (out, row, message) => {
    const keyAt = this.#get(message, AT.keyAt);
    if (keyAt < 0) out.set(row, null);
    else out.setText(row, this.#sources[message]!, keyAt | 0, this.#get(message, AT.keyEnd) | 0);
  };

  /** A definition's events are keyed by their indexed values, which tell nothing of who sent them. */
  readonly sender: FromMessage = (out, row, message) => {
    if (!this.#stream.definition && this.#get(message, AT.keyAt) >= 0) this.key(out, row, message);
    else out.set(row, originIn(this.#recordAt(message))?.origin ?? null);
  };

  field(label: Label, path: readonly string[]): FromMessage {
    if (label === IOT_HUB) return this.#ofIotHub(path);
    if (path.length > 0) return (out, row) => out.set(row, undefined);
    if (label === PARTITION_ID) return (out, row, message) => out.set(row, this.#get(message, AT.partition));
    return (out, row, message) => out.setNumber(row, TIME, 1000 * this.#get(message, AT.arrivalMs));
  }

  readonly metadata: Envelopes['metadata'] = (path, rows) => {
    if (path[0]?.toLowerCase() === IOT_HUB.folded) return this.#ofIotHub(path.slice(1));
    return (out, row, message) => {
      const record = this.#recordAt(message);
      const iotHub = deviceIdOf(record) === undefined ? undefined : iotHubOf(record);
      const user = recordOf(propertiesOf(record).properties);
      out.set(
        row,
        path.reduce(fieldOf, metadataOf(rows.causeAt(row), { partitionKey: record.key?.toString(), iotHub, user })),
      );
    };
  };

  /** Any stream may hold a route's copies or a job's rows, which keep their device. */
  #ofIotHub(path: readonly string[]): FromMessage {
    const hasIt = isKeyedByDevice(this.#stream.name);
    const isDeviceId = path.length === 1 && path[0]?.toLowerCase() === 'connectiondeviceid';
    return (out, row, message) => {
      const source = this.#sources[message]!;
      const at = deviceIdAt(source.buffer, this.#get(message, AT.headersAt) | 0);
      if (at < 0 && !hasIt) return out.set(row, undefined);
      if (at < 0 || !isDeviceId) return out.set(row, path.reduce(fieldOf, iotHubOf(this.#recordAt(message))));
      const start = afterVarint(source.buffer, at);
      out.setText(row, source, start, start + varintAt(source.buffer, at));
    };
  }

  #get(message: number, field: number): number {
    return this.#numbers[message * NOTED + field]!;
  }

  #recordAt(message: number): RecordView {
    const get = (field: number) => this.#get(message, field);
    const place = (field: number) => get(field) | 0;
    const { buffer } = this.#sources[message]!;
    return new RecordView(
      this.#stream.name,
      place(AT.partition),
      get(AT.offset),
      get(AT.arrivalMs),
      buffer,
      place(AT.keyAt),
      place(AT.keyEnd),
      place(AT.bodyAt),
      place(AT.headersAt),
      place(AT.end),
    );
  }

  #grow(): void {
    const grown = new Float64Array(2 * this.#numbers.length);
    grown.set(this.#numbers);
    this.#numbers = grown;
  }
}

/** Gives the messages of each stream that a query reads, by its name. */
export const messagesFor = (readings: readonly Reading[], maxJsonDepth: number): Map<string, Messages> =>
  new Map(
    Array.from(
      groupBy(readings, ({ stream }) => stream.name),
      ([name, own]) => [name, new Messages(own as NonEmpty<Reading>, maxJsonDepth)],
    ),
  );
