import { readText } from '#clients/files';
import { JOB } from '#core/api';
import { exactJson, TidegateError } from '#core/base';
import type { CliCommand, OptionSet, Run } from '../cli-command.js';
import { describeStarted, KindCommand } from '../kind-command.js';
import { numberFrom } from '../option-values.js';
import { indentedJson, lines, remark, say, sayAside } from '../output.js';
import { describeCounters, warningsOf } from '../sql/describe.js';
import { describeBindings, describeJob } from '../sql/describe-job.js';
import { inputOptions, outputOptions, termsOf, type JobChoices } from '../sql/job-terms.js';

type Creating = JobChoices & {
  readonly start?: string;
  readonly commandsFromHistory?: boolean;
  readonly project?: string;
};

const historyOption: OptionSet = (command) =>
  command.option(
    '--commands-from-history',
    'also send the commands, publishes and webhook rows that earlier events cause',
  );

async function sourceOf({ options, settings }: Run<Creating>, file: string | undefined) {
  const { project } = options;
  if (file !== undefined && project === undefined) return { query: readText(file), choices: options };
  if (file !== undefined || project === undefined)
    throw new TidegateError('input.invalid', 'Give exactly one of a query file and --project FOLDER.');
  const { importJob } = await import('#clients/azure-import');
  const { planOf } = await import('../sql/engine.js');
  return importJob(project, options, (query) => planOf(query, options, settings), remark);
}

export function addJobCommands(program: CliCommand): void {
  const job = new KindCommand(program, JOB, 'Run Stream Analytics queries on live streams', 'create fans fans.sql');

  const creates = 'Create a job from the query in a file, or from an Azure project, and start it';
  const starts =
    'earliest, latest or a time (default: latest if it writes commands, to a topic or to a webhook, else earliest)';
  job
    .create('create <name> [query-file]', creates, 'means means.sql --output output=Means', {
      async bodyOf(run: Run<Creating>, _name, file?: string) {
        const { query, choices } = await sourceOf(run, file);
        return { query, ...termsOf(choices), start: choices.start, commandsFromHistory: choices.commandsFromHistory };
      },
      describe: ({ name, plan }) => lines(...warningsOf(plan), describeStarted('job', name)),
    })
    .with(inputOptions, outputOptions)
    .option('--project <folder>', 'a Stream Analytics project, in place of the query')
    .option('--start <point>', starts)
    .with(historyOption);

  job
    .query('preview <query-file>', 'Run the query in a file over stored events, and write nothing', 'means.sql')
    .with(inputOptions)
    .option('--events <n>', 'how many of the latest of each stream (default: 1000)', numberFrom(1, 100_000))
    .option('--from <point>', 'in place of the latest: those since earliest or a time')
    .option('--to <time>', 'the end of that range (default: now)')
    .run(async (run: Run<JobChoices & { events?: number; from?: string; to?: string }>, file: string) => {
      const { events, from, to } = run.options;
      const body = { query: readText(file), ...termsOf(run.options), events, from, to };
      const preview = await run.hub.call('POST /api/jobs/preview', { body });
      if (run.json) return say(indentedJson(preview));
      for (const row of Object.values(preview.outputs).flat()) say(exactJson(row));
      for (const { stream, partition, offset, step, reason } of preview.failures)
        remark(`${stream}/${partition} at ${offset}, in "${step}": ${reason}`);
      if (preview.isCut) remark('The query gives more rows than these.');
      if (preview.stoppedAt) remark(`It reached a limit, and read only the events before ${preview.stoppedAt}.`);
      sayAside(lines(...warningsOf(preview.plan), describeCounters(preview.steps)));
    });

  job.list('List the jobs', 'No jobs. Add one with `tidegate job create`.', {
    job: 'name',
    state: ({ status }) => status.state,
    lag: ({ status }) => status.lag,
    'dead letters': ({ status }) => status.deadLetters,
    writes: ({ outputs }) => describeBindings(outputs),
  });
  job.show('Show a job with its lag, watermark, counters and last error', 'means', describeJob);

  job
    .query('update <name> [query-file]', 'Change a job. What is not given stays', 'means means.sql')
    .with(inputOptions, outputOptions)
    .choice('--state <choice>', 'needed for a change that cannot keep the open windows', ['reset'])
    .run(async (run: Run<JobChoices & { state?: string }>, name: string, file?: string) => {
      const body = { query: file && readText(file), ...termsOf(run.options), state: run.options.state };
      const changed = await run.hub.call('PATCH /api/jobs/:name', { name, body });
      run.show(changed, lines(...warningsOf(changed.plan), `Changed job ${name}.`));
    });

  job
    .verb('stop <name>', 'Stop a job. Its state stays, and its events wait', 'means')
    .run(async ({ hub }: Run, name: string) => {
      await hub.call('POST /api/jobs/:name/stop', { name });
      return `Stopped job ${name}.`;
    });

  job
    .verb('start <name>', 'Go on from where it stopped, or begin anew', 'means --from 2030-01-31T08:00:00Z')
    .option('--from <point>', 'drop its state, and begin at earliest, latest or a time')
    .with(historyOption)
    .run(async ({ hub, options }: Run, name: string) => {
      await hub.call('POST /api/jobs/:name/start', { name, body: options });
      return `Started job ${name}.`;
    });

  job.delete('Delete a job with its group, state and dead letters', 'means');
}
