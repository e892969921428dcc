import { plural, TidegateError } from '#core/base';
import { settingsFor, type CommonOptions } from '../define.js';
import { readingOf, type FileChoices } from '../files.js';
import { remark, show } from '../output.js';
import { warningsOf } from '../sql/describe.js';
import { planOf, type QueryChoices } from '../sql/query-options.js';
import { isGiven } from './names.js';
import { runCase, type CaseResult } from './test-case.js';
import { describeCase, reportOf } from './test-report.js';
import { readTestSuite } from './test-suite.js';

export type TestOptions = CommonOptions & FileChoices & Pick<QueryChoices, 'function'>;

export async function runTests(target: string, options: TestOptions): Promise<void> {
  const settings = settingsFor(options);
  const reading = readingOf(options, settings);
  const suite = readTestSuite(target, reading.note);
  const plan = planOf(suite.query, {}, settings);
  warningsOf(plan).forEach((warning) => remark(warning));
  const kept = Object.entries(suite.functions).filter(([name]) => !isGiven(name, options.function));
  const bench = { plan, reading, open: suite.open, functions: { ...Object.fromEntries(kept), ...options.function } };

  const results: CaseResult[] = [];
  for (const testCase of suite.cases) results.push(await runCase(testCase, bench));
  const report = reportOf(results);
  const total = plural(results.length, 'case');
  show(options, report, () => [...results.map(describeCase), `${report.passed} of ${total} passed.`].join('\n'));
  if (report.failed > 0) throw new TidegateError('test.invalid', `${plural(report.failed, 'case')} failed.`);
}
