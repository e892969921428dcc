import { deviceIdOf, isBuiltIn, propertiesOf, type LogRecord, type RecordView } from '#core/events';
import {
  EventColumns,
  expected,
  JsonReader,
  metadataOf,
  recordOf,
  ShapedRecord,
  type Cause,
  type Engine,
  type InputEvent,
  type Value,
  type WaysIn,
} from '#languages/stream-sql';
import { DeclaredKey } from './declared-key.js';
import { HubFields, iotHubOf } from './hub-fields.js';
import type { Reading } from './job-binder.js';

/** Which outputs an element of a replayed dead letter is for. Nothing skips it. */
export type Replaying = (element: number | undefined) => readonly string[] | undefined;

/** Pushes the events in a stream's records to one input of a query. */
export class EventDecoder {
  readonly columns: EventColumns;
  readonly waysIn: WaysIn;
  readonly #reader: JsonReader;
  readonly #isBuiltIn: boolean;
  readonly #key: DeclaredKey | undefined;
  readonly #added: Record<'withDevice' | 'without', HubFields>;

  constructor(
    readonly reading: Reading,
    private readonly engine: Engine,
    maxJsonDepth: number,
  ) {
    const { fields, readsAllFields, keyPath } = reading.input;
    this.#isBuiltIn = isBuiltIn(reading.stream.name);
    this.#key = keyPath === undefined ? undefined : new DeclaredKey(keyPath);
    const isRead = (name: string) => readsAllFields || fields.has(name.toLowerCase());
    this.#added = { withDevice: new HubFields(isRead, true), without: new HubFields(isRead, false) };
    this.#reader = new JsonReader(maxJsonDepth, readsAllFields ? undefined : fields);
    this.columns = new EventColumns(this.#reader);
    const isAsWritten = (field: string) => !this.#added.withDevice.replaces(field);
    this.waysIn = engine.waysIn(reading.input, isAsWritten);
  }

  /** `row` is the record's place in the columns, if they have read it. */
  push(record: RecordView, cause: Cause, replaying?: Replaying, row?: number): void {
    const known = row === undefined ? undefined : this.columns.recordAt(row);
    if (known) return this.#pushOne(known, record, cause, replaying);
    let values: Value[];
    try {
      values = this.#reader.readAll(record.bytes, record.bodyAt, record.headersAt);
    } catch (error) {
      return this.engine.refuse(this.reading.input, cause, error);
    }
    if (values.length === 1 && !Array.isArray(values[0]))
      return this.#pushOne(values[0] ?? null, record, cause, replaying);
    for (const [element, value] of (values.flat() as Value[]).entries())
      this.#pushOne(value, record, { ...cause, element }, replaying);
  }

  #pushOne(value: Value, record: RecordView, cause: Cause, replaying: Replaying | undefined): void {
    const onlyFor = replaying?.(cause.element);
    if (replaying && !onlyFor) return;
    if (!(value instanceof ShapedRecord))
      return this.engine.refuse(this.reading.input, cause, expected('a JSON object', value));
    const event = this.#eventOf(value, record, cause);
    const fault = this.#key?.faultIn(event.record, record);
    if (fault) this.engine.refuse(this.reading.input, cause, fault);
    else this.engine.push(this.reading.input, event, onlyFor);
  }

  #eventOf(own: ShapedRecord, record: LogRecord, cause: Cause): InputEvent {
    const { withDevice, without } = this.#added;
    // Any other stream may hold a route's copies or a job's rows, which keep their device.
    const hasDevice = withDevice.size > without.size && (this.#isBuiltIn || deviceIdOf(record) !== undefined);
    const fields = (hasDevice ? withDevice : without).addTo(own, record);
    if (!this.reading.input.needsMetadata) return { record: fields, cause };
    const iotHub = deviceIdOf(record) === undefined ? undefined : iotHubOf(record);
    const user = recordOf(propertiesOf(record).properties);
    return {
      record: fields,
      cause,
      metadata: metadataOf(cause, { partitionKey: record.key?.toString(), iotHub, user }),
    };
  }
}
