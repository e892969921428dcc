import { plainText, plural, sentence, TidegateError } from '#core/base';

export interface PlacedFault {
  readonly file: string;
  readonly line: number;
  readonly message: string;
}

const FAULTS_SHOWN = 50;

export function refusal(faults: readonly PlacedFault[]): TidegateError {
  const plainLines = (text: string) => text.replace(/[^\n]+/g, (line) => plainText(line));
  const lines = faults
    .toSorted((a, b) => a.file.localeCompare(b.file) || a.line - b.line)
    .slice(0, FAULTS_SHOWN)
    .map(({ file, line, message }) => `${file}:${line}: ${sentence(plainLines(message))}`);
  const subject = faults.some(({ file }) => file !== faults[0]?.file) ? 'The files have' : 'The file has';
  return new TidegateError(
    'file.invalid',
    [...lines, `${subject} ${plural(faults.length, 'fault')}. Nothing was changed.`].join('\n'),
  );
}
