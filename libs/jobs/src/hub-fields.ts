import { correlationIdOf, deviceIdOf, generationIdOf, messageIdOf, type LogRecord } from '#events';
import { DateTime, Shape, ShapedRecord, type Value } from '#stream-sql';

type Field = readonly [name: string, valueOf: (record: LogRecord) => Value];

const arrivalOf = ({ arrivalMs }: LogRecord) => new DateTime(arrivalMs);

const IOT_HUB: readonly Field[] = [
  ['MessageId', (record) => messageIdOf(record) ?? null],
  ['CorrelationId', (record) => correlationIdOf(record) ?? null],
  ['ConnectionDeviceId', (record) => deviceIdOf(record) ?? null],
  ['ConnectionDeviceGenerationId', (record) => generationIdOf(record) ?? null],
  ['EnqueuedTime', arrivalOf],
];
const IOT_HUB_SHAPE = Shape.of(IOT_HUB.map(([name]) => name));

export function iotHubOf(record: LogRecord): ShapedRecord {
  const values = IOT_HUB.map(([, valueOf]) => valueOf(record));
  return new ShapedRecord(IOT_HUB_SHAPE, values);
}

/** A replay must give the same rows, so an event counts as processed when it arrived. */
const OF_ANY_EVENT: readonly Field[] = [
  ['EventProcessedUtcTime', arrivalOf],
  ['PartitionId', ({ partition }) => partition],
  ['EventEnqueuedUtcTime', arrivalOf],
];

/** The fields that the hub adds to an event, as far as a query reads them. */
export class HubFields {
  readonly #fields: readonly Field[];
  /** By an event's own shape: the slots that it keeps, and its shape with these fields. */
  readonly #shapes = new WeakMap<Shape, { readonly kept: readonly number[]; readonly whole: Shape }>();

  constructor(isRead: (name: string) => boolean, hasDevice: boolean) {
    const all: readonly Field[] = hasDevice ? [...OF_ANY_EVENT, ['IoTHub', iotHubOf]] : OF_ANY_EVENT;
    this.#fields = all.filter(([name]) => isRead(name));
  }

  get size(): number {
    return this.#fields.length;
  }

  /** In any letter case, or a device could pass for another. */
  replaces(own: string): boolean {
    return this.#fields.some(([name]) => name.length === own.length && name.toLowerCase() === own.toLowerCase());
  }

  addTo(event: ShapedRecord, record: LogRecord): ShapedRecord {
    if (this.size === 0) return event;
    const { kept, whole } = this.#shapes.get(event.shape) ?? this.#learn(event.shape);
    const values: Value[] = kept.map((slot) => event.slotValues[slot]!);
    for (const [, valueOf] of this.#fields) values.push(valueOf(record));
    return new ShapedRecord(whole, values);
  }

  #learn(shape: Shape) {
    const own = [...shape.slots].filter(([name]) => !this.replaces(name));
    const whole = Shape.of([...own, ...this.#fields].map(([name]) => name));
    return this.#shapes.set(shape, { kept: own.map(([, slot]) => slot), whole }).get(shape)!;
  }
}
