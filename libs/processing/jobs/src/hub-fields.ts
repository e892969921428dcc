import { getOrAdd } from '#core/base';
import {
  correlationIdOf,
  deviceIdOf,
  generationIdOf,
  messageIdOf,
  passedIdentityHeaders,
  receivedMsOf,
  type Header,
  type LogRecord,
} from '#core/events';
import { DateTime, Field, HubRecord, Shape, ShapedRecord, type SqlRecord, type Value } from '#languages/stream-sql';

type HubField = readonly [name: string, valueOf: (record: LogRecord) => Value];

const arrivalOf = ({ arrivalMs }: LogRecord) => new DateTime(arrivalMs);

const IOT_HUB: readonly HubField[] = [
  ['MessageId', (record) => messageIdOf(record) ?? null],
  ['CorrelationId', (record) => correlationIdOf(record) ?? null],
  ['ConnectionDeviceId', (record) => deviceIdOf(record) ?? null],
  ['ConnectionDeviceGenerationId', (record) => generationIdOf(record) ?? null],
  ['EnqueuedTime', (record) => new DateTime(receivedMsOf(record))],
];
const IOT_HUB_SHAPE = Shape.of(IOT_HUB.map(([name]) => name));

export function iotHubOf(record: LogRecord): HubRecord {
  const values = IOT_HUB.map(([, valueOf]) => valueOf(record));
  return new HubRecord(IOT_HUB_SHAPE, values);
}

const IOT_HUB_COLUMN = new Field('IoTHub');

/** The headers that carry a row's `IoTHub` to the next job, if that column holds what the hub had put there. */
export function identityIn(row: SqlRecord): Header[] | undefined {
  const iotHub = IOT_HUB_COLUMN.of(row);
  if (!(iotHub instanceof HubRecord)) return undefined;
  const text = (name: string) => iotHub.get(name) as string | null;
  return passedIdentityHeaders({
    deviceId: text('ConnectionDeviceId'),
    generationId: text('ConnectionDeviceGenerationId'),
    messageId: text('MessageId'),
    correlationId: text('CorrelationId'),
    receivedMs: (iotHub.get('EnqueuedTime') as DateTime).ms,
  });
}

/** A replay must give the same rows, so an event counts as processed when it arrived. */
const OF_ANY_EVENT: readonly HubField[] = [
  ['EventProcessedUtcTime', arrivalOf],
  ['PartitionId', ({ partition }) => partition],
  ['EventEnqueuedUtcTime', arrivalOf],
];

const OF_DEVICES: HubField = ['IoTHub', iotHubOf];

export const isHubField = (name: string): boolean =>
  [...OF_ANY_EVENT, OF_DEVICES].some(([own]) => own.toLowerCase() === name.toLowerCase());

/** The fields that the hub adds to an event, as far as a query reads them. */
export class HubFields {
  readonly #fields: readonly HubField[];
  /** In lower case. An event with no device lacks `IoTHub`, whatever its body says. */
  readonly #reserved: readonly string[];
  /** By an event's own shape: the slots that it keeps, and its shape with these fields. */
  readonly #shapes = new WeakMap<Shape, { readonly kept: readonly number[]; readonly whole: Shape }>();

  constructor(isRead: (name: string) => boolean, hasDevice: boolean) {
    const read = [...OF_ANY_EVENT, OF_DEVICES].filter(([name]) => isRead(name));
    this.#fields = read.filter((field) => hasDevice || field !== OF_DEVICES);
    this.#reserved = read.map(([name]) => name.toLowerCase());
  }

  get size(): number {
    return this.#fields.length;
  }

  /** In any letter case, or a body could pass for a device. */
  replaces(own: string): boolean {
    return this.#reserved.includes(own.toLowerCase());
  }

  addTo(event: ShapedRecord, record: LogRecord): ShapedRecord {
    if (this.#reserved.length === 0) return event;
    const { kept, whole } = this.#shapes.get(event.shape) ?? this.#learn(event.shape);
    const values: Value[] = kept.map((slot) => event.slotValues[slot] ?? null);
    for (const [, valueOf] of this.#fields) values.push(valueOf(record));
    return new ShapedRecord(whole, values);
  }

  #learn(shape: Shape) {
    const own = [...shape.slots].filter(([name]) => !this.replaces(name));
    const whole = Shape.of([...own, ...this.#fields].map(([name]) => name));
    return getOrAdd(this.#shapes, shape, () => ({ kept: own.map(([, slot]) => slot), whole }));
  }
}
