import { plainText, plural, TidegateError } from '#core/base';
import { sentence } from '../checks.js';

/** Leads from the top of the file to a value. */
export type Path = readonly (string | number)[];

export interface Fault {
  readonly path: Path;
  readonly message: string;
}

export interface PlacedFault {
  readonly line: number;
  readonly message: string;
}

const FAULTS_SHOWN = 50;

export function refusal(file: string, faults: readonly PlacedFault[]): TidegateError {
  const lines = faults
    .toSorted((a, b) => a.line - b.line)
    .slice(0, FAULTS_SHOWN)
    .map(
      ({ line, message }) =>
        `${file}:${line}: ${sentence(
          message
            .split('\n')
            .map((part) => plainText(part))
            .join('\n'),
        )}`,
    );
  return new TidegateError(
    'file.invalid',
    [...lines, `The file has ${plural(faults.length, 'fault')}. Nothing was changed.`].join('\n'),
  );
}
