import type { CaseResult } from '#clients/azure-import';
import { parseExact, plainText, plural } from '#core/base';
import { toJson, type SqlRecord } from '#languages/stream-sql';
import { wordsOf } from '../remedies.js';

const ROWS_SHOWN = 20;

function listed<Row>(title: string, rows: readonly Row[], describe: (row: Row) => string): string[] {
  if (rows.length === 0) return [];
  const more = rows.length > ROWS_SHOWN ? [`and ${rows.length - ROWS_SHOWN} more, which --json lists`] : [];
  return [`  ${title}:`, ...[...rows.slice(0, ROWS_SHOWN).map(describe), ...more].map((line) => `    ${line}`)];
}

export const describeCase = ({ name, passed, outputs, failedRows, error }: CaseResult): string =>
  [
    `${passed ? 'PASS' : 'FAIL'} ${name}`,
    ...(error ? wordsOf(error).split('\n') : []).map((line) => `  ${line}`),
    ...outputs.flatMap(({ output, missing, unexpected }) => [
      ...listed(`${plural(missing.length, 'row')} missing from "${output}"`, missing, toJson),
      ...listed(`${plural(unexpected.length, 'row')} unexpected in "${output}"`, unexpected, toJson),
    ]),
    ...listed(
      `${plural(failedRows.length, 'row')} failed, and could not be used`,
      failedRows,
      ({ input, line, step, reason }) => `${input}, line ${line}, in "${step}": ${reason}`,
    ),
  ]
    .map((line) => plainText(line))
    .join('\n');

export function reportOf(results: readonly CaseResult[]) {
  const asJson = (rows: readonly SqlRecord[]) => rows.map((row) => parseExact(toJson(row)));
  const passed = results.filter((result) => result.passed).length;
  const cases = results.map((result) => ({
    ...result,
    error: result.error && wordsOf(result.error),
    outputs: result.outputs.map(({ output, missing, unexpected }) => ({
      output,
      missing: asJson(missing),
      unexpected: asJson(unexpected),
    })),
  }));
  return { passed, failed: results.length - passed, cases };
}
