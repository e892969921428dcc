import { newerFormat, TidegateError } from '#core/base';
import { STATE_FORMAT } from '#languages/stream-sql';

export function assertKnownFormat([format]: Buffer): void {
  if (format === 1 || format === 3)
    throw new TidegateError(
      'format.conflict',
      `The state has format ${format}, which no release wrote.`,
      'Create the job anew.',
    );
  if (format !== 2 && format !== STATE_FORMAT) throw newerFormat('The state', format);
}

/** This is for the values that are JSON in every format. */
export function textOfState(value: Buffer): string {
  assertKnownFormat(value);
  return value.toString('utf8', 1);
}
