import { readingOf, readText, type FileChoices } from '#clients/files';
import { plural, TidegateError } from '#core/base';
import type { CliCommand, Run } from '../cli-command.js';
import { fileOptions, spellingOptions } from '../file-options.js';
import { pairs } from '../option-values.js';
import { lines, remark } from '../output.js';
import { describeNote, describePlan, warningsOf } from '../sql/describe.js';
import { queryOptions, type QueryChoices } from '../sql/query-options.js';
import type { RunOptions } from '../sql/run.js';

export function addSqlCommands(program: CliCommand): void {
  const example = 'means.sql --input readings=march.csv';
  const sql = program.noun('sql', 'Try Stream Analytics queries, with no hub running', `run ${example}`);

  sql
    .verb('run <query-file>', 'Run the query in a file over JSON, JSON Lines or CSV', example)
    .option('--input <name=file>', 'the events of an input', pairs(String))
    .option('--reference <name=file>', 'reference data', pairs(String))
    .option('--out <dir>', 'write DIR/OUTPUT.jsonl (default: all rows go to standard output)')
    .option('--allow-failures', 'exit with 0 even if some rows could not be used')
    .option('--counters', 'show how many rows each step took and gave')
    .with(queryOptions, fileOptions, spellingOptions)
    .run(async ({ options, settings }: Run<RunOptions>, file: string) => {
      const { runQuery } = await import('../sql/run.js');
      await runQuery(readText(file), options, settings);
    });

  sql
    .query('check <query-file>', 'Find the faults of a query', 'means.sql --azure')
    .option('--azure', 'also name whatever only Tidegate accepts, and fail on it')
    .option('--function <name=file>', 'check that the query has its functions, and that they compile', pairs(readText))
    .run(async ({ options, settings, show }: Run<QueryChoices & { azure?: boolean }>, file: string) => {
      const { openFunctions, planOf } = await import('../sql/engine.js');
      const plan = planOf(readText(file), options, settings);
      if (options.function) (await openFunctions(plan, options.function))?.dispose();
      const ours = options.azure ? plan.notes.filter(({ kind }) => kind === 'extension') : [];
      const notes = plan.notes.filter((note) => note.kind === 'warning' || ours.includes(note));
      const extensions = ours.map((note) => `Not in Azure. ${describeNote(note)}`);
      show(notes, lines(...warningsOf(plan), ...extensions, 'The query is valid here.'));
      if (ours.length > 0)
        throw new TidegateError('query.invalid', `Azure may refuse it in ${plural(ours.length, 'place')}.`);
    });

  sql
    .query('test <path>', "Run the cases of an Azure project's testConfig.json", './my-project')
    .with(spellingOptions)
    .option('--function <name=file>', "JavaScript, in place of the project's function of that name", pairs(readText))
    .run(async ({ options, settings, show }: Run<FileChoices & QueryChoices>, target: string) => {
      const { readTestSuite, runSuite } = await import('#clients/azure-import');
      const { planOf } = await import('../sql/engine.js');
      const { describeCase, reportOf } = await import('../sql/test-report.js');
      const reading = readingOf(options, settings, remark);
      const suite = readTestSuite(target, reading.note);
      const plan = planOf(suite.query, {}, settings);
      warningsOf(plan).forEach(remark);
      const results = await runSuite(suite, plan, reading, options.function);
      const report = reportOf(results);
      show(
        report,
        lines(...results.map(describeCase), `${report.passed} of ${plural(results.length, 'case')} passed.`),
      );
      if (report.failed > 0) throw new TidegateError('test.invalid', `${plural(report.failed, 'case')} failed.`);
    });

  sql
    .query('explain <query-file>', "Show a query's steps, and how a job would share them out", 'means.sql')
    .run(async ({ settings, show }: Run, file: string) => {
      const { explain, planOf } = await import('../sql/engine.js');
      const plan = explain(planOf(readText(file), {}, settings));
      show(plan, lines(describePlan(plan), ...warningsOf(plan)));
    });
}
