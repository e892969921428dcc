import { newerFormat, TidegateError } from '#core/base';

// docs/internals/formats.md is the contract; a change here needs a new version there.
const FORMAT = '\x02';

export const packState = (text: string): Buffer => Buffer.from(FORMAT + text);

export function unpackState(value: Buffer): string {
  if (value[0] === 1)
    throw new TidegateError(
      'format.conflict',
      'The state has format 1, which no release wrote.',
      'Create the job anew.',
    );
  if (value[0] !== FORMAT.charCodeAt(0)) throw newerFormat('The state', value[0]);
  return value.toString('utf8', FORMAT.length);
}
