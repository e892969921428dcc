import type { Reading } from '#core/definitions';
import type { Input, Plan } from '../plan/plan.js';
import type { Engine, InputEvent } from '../run/engine.js';
import { metadataOf } from '../run/metadata.js';
import type { Cause } from '../run/row.js';
import { toDateTime, toInteger } from '../values/convert.js';
import { DataError } from '../values/data-error.js';
import { fieldOf, isRecord } from '../values/record.js';
import type { Present, SqlRecord } from '../values/value.js';
import type { CsvTyping } from './csv-typing.js';
import { fileRecords, type FileRecord, type QueryFile } from './records.js';

const STATED_FIELDS = ['partitionid', 'eventenqueuedutctime', 'iothub', 'user'];

/** This is one reading of an input's file, a batch at a time. */
export class InputFile {
  events = 0;
  isEnded = false;
  readonly #batches: AsyncGenerator<FileRecord[], void>;

  constructor(
    readonly input: Input,
    readonly file: QueryFile,
    reading: Reading,
    private readonly plan: Plan,
    readonly typing: CsvTyping,
  ) {
    const fields = input.readsAllFields ? undefined : new Set([...input.fields, ...STATED_FIELDS]);
    this.#batches = fileRecords(file, reading, { name: input.name, fields, typing });
  }

  /** `afterEach` may ask for a pause. */
  async pushBatch(engine: Engine, afterEach?: () => Promise<void> | undefined): Promise<void> {
    const { value: batch } = await this.#batches.next();
    this.isEnded = !batch;
    for (const read of batch ?? []) {
      const place = { stream: this.input.name, partition: 0, offset: read.line, element: this.events++ };
      try {
        if (read.fault !== undefined) throw new DataError(read.fault);
        engine.push(this.input, this.#eventOf(read.record, place));
      } catch (error) {
        engine.refuse(this.input, place, error);
      }
      const pause = afterEach?.();
      if (pause) await pause;
    }
  }

  /** A row states its own partition and arrival, as the samples that Azure saves do. */
  #eventOf(record: SqlRecord, place: Cause): InputEvent {
    const partition = Number(stated(record, 'PartitionId', toInteger) ?? 0);
    const arrivalMs = stated(
      record,
      'EventEnqueuedUtcTime',
      (value) => toDateTime(value, this.plan.locale).micros / 1000,
    );
    const { stream, offset, element } = place;
    const cause = { stream, partition, offset, element, arrivalMs };
    if (!this.input.needsMetadata) return { record, cause };
    const [iotHub, user] = ['IoTHub', 'User'].map((name) =>
      stated(record, name, (value) => (isRecord(value) ? value : undefined)),
    );
    return { record, cause, metadata: metadataOf(cause, { iotHub, user }) };
  }
}

function stated<Result>(record: SqlRecord, name: string, read: (value: Present) => Result): Result | undefined {
  const value = fieldOf(record, name) ?? null;
  try {
    return value === null ? undefined : read(value);
  } catch (error) {
    throw error instanceof DataError ? new DataError(`${name}: ${error.message}`) : error;
  }
}
