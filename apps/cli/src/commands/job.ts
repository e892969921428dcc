import { Option, type Command } from 'commander';
import type { JobView, Preview } from '#core/api';
import { exactJson, TidegateError } from '#core/base';
import { route } from '../api-paths.js';
import { importJob } from '../azure/import-job.js';
import { hubFor, noun, query, settingsFor, verb, type CommonOptions } from '../define.js';
import { readText } from '../files.js';
import { deleting, withLossOption } from '../losses.js';
import { numberFrom } from '../option-values.js';
import { remark, say, show, table } from '../output.js';
import { describeCounters, warningsOf } from '../sql/describe.js';
import { describeBindings, describeJob } from '../sql/describe-job.js';
import { termsOf, withInputOptions, withOutputOptions, type JobChoices } from '../sql/job-terms.js';

type Options = CommonOptions & JobChoices;
interface Starting {
  readonly commandsFromHistory?: boolean;
}
type Creating = Options & Starting & { readonly start?: string; readonly project?: string };

const address = (name: string) => route`/api/jobs/${name}`;
const HISTORY = [
  '--commands-from-history',
  'also send the commands and webhook rows that earlier events cause',
] as const;
const withJobOptions = (command: Command) => withOutputOptions(withInputOptions(command));

function sourceOf(file: string | undefined, options: Creating): { query: string; choices: JobChoices } {
  const { project } = options;
  if (file !== undefined && project === undefined) return { query: readText(file), choices: options };
  if (file === undefined && project !== undefined) return importJob(project, options, settingsFor(options));
  throw new TidegateError('input.invalid', 'Give exactly one of a query file and --project FOLDER.');
}

export function addJobCommands(program: Command): void {
  const job = noun(program, 'job', 'Run Stream Analytics queries on live streams', 'job create fans fans.sql');

  withJobOptions(
    query(
      job,
      'create <name> [query-file]',
      'Create a job from the query in a file, or from an Azure project, and start it',
      'job create means means.sql --output output=Means',
    ),
  )
    .option('--project <folder>', 'a Stream Analytics project, in place of the query')
    .option(
      '--start <point>',
      'earliest, latest or a time (default: latest if it writes commands or to a webhook, else earliest)',
    )
    .option(...HISTORY)
    .action(async (name: string, file: string | undefined, options: Creating) => {
      const { start, commandsFromHistory } = options;
      const source = sourceOf(file, options);
      const body = { name, query: source.query, ...termsOf(source.choices), start, commandsFromHistory };
      const created = await hubFor(options).call<JobView>('POST', '/api/jobs', { body });
      show(options, created, () =>
        [...warningsOf(created.plan), `Created job ${name}. See how it does with \`tidegate job show ${name}\`.`].join(
          '\n',
        ),
      );
    });

  withInputOptions(
    query(
      job,
      'preview <query-file>',
      'Run the query in a file over recent events, and write nothing',
      'job preview means.sql',
    ),
  )
    .option('--events <n>', 'how many of each stream (default: 1000)', numberFrom(1, 100_000))
    .action(async (file: string, options: Options & { events?: number }) => {
      const body = { query: readText(file), ...termsOf(options), events: options.events };
      const preview = await hubFor(options).call<Preview>('POST', '/api/jobs/preview', { body });
      if (options.json) return say(exactJson(preview, '  '));
      for (const row of Object.values(preview.outputs).flat()) say(exactJson(row));
      for (const { stream, partition, offset, step, reason } of preview.failures)
        remark(`${stream}/${partition} at ${offset}, in "${step}": ${reason}`);
      if (preview.isCut) remark('The query gives more rows than these.');
      console.error([...warningsOf(preview.plan), describeCounters(preview.steps)].join('\n'));
    });

  query(job, 'list', 'List the jobs', 'job list').action(async (options: CommonOptions) =>
    show(options, await hubFor(options).get<JobView[]>('/api/jobs'), (jobs) =>
      table(jobs, 'No jobs. Add one with `tidegate job create`.', {
        job: ({ name }) => name,
        state: ({ status }) => status.state,
        lag: ({ status }) => status.lag,
        'dead letters': ({ status }) => status.deadLetters,
        writes: ({ outputs }) => describeBindings(outputs),
      }),
    ),
  );

  query(job, 'show <name>', 'Show a job with its lag, watermark, counters and last error', 'job show means').action(
    async (name: string, options: CommonOptions) =>
      show(options, await hubFor(options).get<JobView>(address(name)), describeJob),
  );

  withJobOptions(
    query(job, 'update <name> [query-file]', 'Change a job. What is not given stays', 'job update means means.sql'),
  )
    .addOption(
      new Option('--state <choice>', 'needed for a change that cannot keep the open windows').choices(['reset']),
    )
    .action(async (name: string, file: string | undefined, options: Options & { state?: string }) => {
      const body = { query: file && readText(file), ...termsOf(options), state: options.state };
      const changed = await hubFor(options).call<JobView>('PATCH', address(name), { body });
      show(options, changed, () => [...warningsOf(changed.plan), `Changed job ${name}.`].join('\n'));
    });

  verb(job, 'stop <name>', 'Stop a job. Its state stays, and its events wait', 'job stop means').action(
    async (name: string, options: CommonOptions) => {
      await hubFor(options).call('POST', `${address(name)}/stop`);
      say(`Stopped job ${name}.`);
    },
  );

  verb(job, 'start <name>', 'Go on from where it stopped, or begin anew', 'job start means --from 2030-01-31T08:00:00Z')
    .option('--from <point>', 'drop its state, and begin at earliest, latest or a time')
    .option(...HISTORY)
    .action(async (name: string, options: CommonOptions & Starting & { from?: string }) => {
      await hubFor(options).call('POST', `${address(name)}/start`, {
        body: { from: options.from, commandsFromHistory: options.commandsFromHistory },
      });
      say(`Started job ${name}.`);
    });

  withLossOption(
    verb(job, 'delete <name>', 'Delete a job with its group, state and dead letters', 'job delete means'),
  ).action(deleting('job', address));
}
