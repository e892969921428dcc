import type { Reading } from '#core/definitions';
import { Bytes, Kind } from '#core/scanner';
import type { Input, Plan } from '../plan/plan.js';
import { Events } from '../rows/events.js';
import { newScanner } from '../rows/records.js';
import { BATCH_ROWS } from '../rows/rows.js';
import type { Engine } from '../run/engine.js';
import { toDateTime, toInteger } from '../values/convert.js';
import { DataError } from '../values/data-error.js';
import type { Present } from '../values/value.js';
import type { CsvTyping } from './csv-typing.js';
import { fileTexts, type FileText, type QueryFile } from './records.js';
import { StatedEnvelopes } from './stated-envelopes.js';

const STATED_FIELDS = ['partitionid', 'eventenqueuedutctime', 'iothub', 'user'];
/** A call of a function may take a while, and a pause comes only between batches. */
export const ROWS_WITH_FUNCTIONS = 64;

/** This is one reading of an input's file, a batch at a time. */
export class InputFile {
  /** This is how many it has read. */
  events = 0;
  isEnded = false;
  readonly #batches: AsyncGenerator<FileText[], void>;
  readonly #events: Events;
  readonly #inputs: readonly Input[];
  /** It has the events of the line in hand. */
  readonly #stated = newScanner();

  constructor(
    readonly input: Input,
    readonly file: QueryFile,
    reading: Reading,
    private readonly plan: Plan,
    readonly typing: CsvTyping,
  ) {
    const fields = input.readsAllFields ? undefined : new Set([...input.fields, ...STATED_FIELDS]);
    this.#batches = fileTexts(file, reading, { name: input.name, fields, typing });
    this.#inputs = [input];
    this.#events = new Events(input.name, new StatedEnvelopes(), reading.maxJsonDepth);
  }

  /** `afterEach` may ask for a pause. */
  async pushBatch(engine: Engine, afterEach?: () => Promise<void> | undefined): Promise<void> {
    const { value: batch } = await this.#batches.next();
    const events = this.#events;
    const most = this.plan.needsSandbox ? ROWS_WITH_FUNCTIONS : BATCH_ROWS;
    const push = async () => {
      engine.push(this.#inputs, events);
      events.clear();
      await afterEach?.();
    };
    this.isEnded = !batch;
    for (const { line, json, fault } of batch ?? []) {
      if (json) this.#add(line, json);
      else events.addFault(new DataError(fault), { partition: 0, offset: line, element: this.events++ });
      if (events.size >= most) await push();
    }
    await push();
  }

  /** A row states its own partition and arrival, as the samples that Azure saves do. */
  #add(line: number, json: Buffer): void {
    const stated = this.#stated;
    const source = new Bytes(json);
    stated.addEvents(source, 0, json.length);
    for (let row = 0; row < stated.size; row++) {
      const place = { partition: 0, offset: line, element: this.events++ };
      try {
        if (stated.whole.kinds[row] !== Kind.record) throw new DataError('An event is a JSON object.');
        const partition = Number(this.#read('PartitionId', row, toInteger) ?? 0);
        const arrivalMs = this.#read(
          'EventEnqueuedUtcTime',
          row,
          (value) => toDateTime(value, this.plan.locale).micros / 1000,
        );
        this.#events.add(source, stated.whole.starts[row]!, stated.whole.ends[row]!, {
          ...place,
          partition,
          arrivalMs,
        });
      } catch (error) {
        if (!(error instanceof DataError)) throw error;
        this.#events.addFault(error, place);
      }
    }
    stated.clear();
  }

  #read<Result>(name: string, row: number, read: (value: Present) => Result): Result | undefined {
    try {
      const value = this.#stated.column([name]).valueAt(row);
      return value === null ? undefined : read(value);
    } catch (error) {
      throw error instanceof DataError ? new DataError(`${name}: ${error.message}`) : error;
    }
  }
}
