import type { Command } from 'commander';
import { plural, TidegateError } from '#core/base';
import { explain, openFunctions } from '#languages/stream-sql';
import { runTests, type TestOptions } from '../azure/run-tests.js';
import { noun, query, settingsFor, verb, type CommonOptions } from '../define.js';
import { readText, withFileOptions, withSpellingOptions } from '../files.js';
import { pairs } from '../option-values.js';
import { show } from '../output.js';
import { describeNote, describePlan, warningsOf } from '../sql/describe.js';
import { planOf, withQueryOptions, type QueryChoices } from '../sql/query-options.js';
import { runQuery, type RunOptions } from '../sql/run.js';

export function addSqlCommands(program: Command): void {
  const sql = noun(
    program,
    'sql',
    'Try Stream Analytics queries, with no hub running',
    'sql run means.sql --input readings=march.csv',
  );

  const run = verb(
    sql,
    'run <query-file>',
    'Run the query in a file over JSON, JSON Lines or CSV',
    'sql run means.sql --input readings=march.csv',
  )
    .option('--input <name=file>', 'the events of an input', pairs(String))
    .option('--reference <name=file>', 'reference data', pairs(String))
    .option('--out <dir>', 'write DIR/OUTPUT.jsonl (default: all rows go to standard output)')
    .option('--allow-failures', 'exit with 0 even if some rows could not be used')
    .option('--counters', 'show how many rows each step took and gave');
  withSpellingOptions(withFileOptions(withQueryOptions(run))).action(
    (file: string, options: CommonOptions & RunOptions) => runQuery(readText(file), options, settingsFor(options)),
  );

  query(sql, 'check <query-file>', 'Find the faults of a query', 'sql check means.sql --azure')
    .option('--azure', 'also name whatever only Tidegate accepts, and fail on it')
    .option('--function <name=file>', 'check that the query has its functions, and that they compile', pairs(readText))
    .action(async (file: string, options: CommonOptions & QueryChoices & { azure?: boolean }) => {
      const plan = planOf(readText(file), options, settingsFor(options));
      if (options.function) (await openFunctions(plan, options.function))?.dispose();
      const ours = options.azure ? plan.notes.filter(({ kind }) => kind === 'extension') : [];
      const notes = plan.notes.filter((note) => note.kind === 'warning' || ours.includes(note));
      show(options, notes, () =>
        [
          ...warningsOf(plan),
          ...ours.map((note) => `Not in Azure. ${describeNote(note)}`),
          'The query is valid here.',
        ].join('\n'),
      );
      if (ours.length > 0)
        throw new TidegateError('query.invalid', `Azure may refuse it in ${plural(ours.length, 'place')}.`);
    });

  withSpellingOptions(
    query(sql, 'test <path>', "Run the cases of an Azure project's testConfig.json", 'sql test ./my-project'),
  )
    .option('--function <name=file>', "JavaScript, in place of the project's function of that name", pairs(readText))
    .action((path: string, options: TestOptions) => runTests(path, options));

  query(
    sql,
    'explain <query-file>',
    "Show a query's steps, and how a job would share them out",
    'sql explain means.sql',
  ).action((file: string, options: CommonOptions) => {
    const plan = explain(planOf(readText(file), {}, settingsFor(options)));
    show(options, plan, () => [describePlan(plan), ...warningsOf(plan)].join('\n'));
  });
}
