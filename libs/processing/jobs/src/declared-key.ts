import { plainText } from '#core/base';
import type { RecordView } from '#core/events';
import { DataError, Field, isArray, isRecord, textAt, toText, type Value } from '#languages/stream-sql';

const quoted = (text: string | undefined) => (text === undefined ? 'none' : `"${plainText(text, 100)}"`);

/** The field that an input is said to be partitioned by. An event that belies it would split its group over two tasks. */
export class DeclaredKey {
  readonly #fields: readonly Field[];

  constructor(private readonly path: string) {
    this.#fields = path.split('.').map((name) => new Field(name));
  }

  faultIn(event: Value, { bytes, keyAt, keyEnd }: RecordView): DataError | undefined {
    let value: Value | undefined = event;
    for (const field of this.#fields) value = field.of(value);
    const sent = keyAt < 0 ? undefined : textAt(bytes, keyAt, keyEnd);
    if (sent !== undefined && sent === value) return undefined;
    const own = value === undefined || value === null || isRecord(value) || isArray(value) ? undefined : toText(value);
    if (sent !== undefined && sent === own) return undefined;
    return new DataError(
      `The input is partitioned by ${this.path}, but this event has ${quoted(own)} there, and was sent with the partition key ${quoted(sent)}.`,
    );
  }
}
