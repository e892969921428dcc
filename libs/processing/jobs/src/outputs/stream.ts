import type { OutputOf } from '#core/api';
import { TidegateError } from '#core/base';
import { isBuiltIn, onlyWriterOf } from '#core/events';
import { DataError, toText } from '#languages/stream-sql';
import { MAX_KEY_BYTES } from '#platform/kafka';
import { identityIn } from '../hub-fields.js';
import type { Output, RowEvent } from './output.js';
import { column, isOverBytes, jsonOf } from './row-values.js';

const invalid = (message: string) => new TidegateError('job.invalid', message);
const nameIn = (output: OutputOf<'stream' | 'definition'>) => ('stream' in output ? output.stream : output.definition);

/** Each row is an event of a stream or a definition. */
export const stream: Output<'stream' | 'definition'> = {
  effect: 'event',

  async bind(output, { streams, read }) {
    const { name, definition } = await streams.get(nameIn(output));
    if (isBuiltIn(name)) throw invalid(`${onlyWriterOf(name)}.`);
    if (read.includes(definition ?? name))
      throw invalid(`The job reads "${definition ?? name}", so writing to it would never end.`);
    if (definition) return { definition };
    if ('definition' in output) throw invalid(`"${name}" is a plain stream, and no definition.`);
    return { ...output, stream: name };
  },

  effectOf(record, output, { maxMessageBytes }): RowEvent {
    const { json, contentType, key: ownKey } = jsonOf(record, maxMessageBytes);
    const keyColumn = 'stream' in output ? output.key : undefined;
    const key = (keyColumn === undefined ? undefined : column(record, keyColumn, toText)) ?? ownKey;
    if (key && isOverBytes(key, MAX_KEY_BYTES))
      throw new DataError(`The row's key is over the limit of ${MAX_KEY_BYTES} bytes.`);
    return {
      kind: 'event',
      stream: nameIn(output),
      key: key === undefined ? null : Buffer.from(key),
      body: Buffer.from(json),
      contentType,
      inherited: identityIn(record),
    };
  },
};
