import { Button, Checkbox, SimpleGrid } from '@mantine/core';
import { Link } from 'react-router';
import type { JobOutput, JobView, Wire } from '#core/api';
import { hub } from '../../api/client';
import { useLive } from '../../api/queries';
import { useCan } from '../../api/session';
import { page, useParameter } from '../../paths';
import { ActionButton } from '../../ui/action-button';
import { DeleteButton, DialogButton } from '../../ui/actions';
import type { Fields } from '../../ui/fields';
import { count, plural, time } from '../../ui/format';
import { Facts, Note, Page, Panel, To } from '../../ui/page';
import { StartField, startOf } from '../../ui/start-field';
import { Loaded, Warning } from '../../ui/states';
import { TextBlock } from '../../ui/text-block';
import { Troubles } from '../../ui/trouble';
import { GroupPanel } from '../streams/group-panel';
import { JobState } from './job-state';
import { OUTPUT_FORMS, outsideKindOf } from './output-forms';
import { PlanGraph } from './plan-graph';

export default function JobPage() {
  const name = useParameter('name');
  const job = useLive('GET /api/jobs/:name', { name });
  const state = job.data?.status.state;
  const start = async (fields: Fields) => {
    const body = { from: startOf(fields), commandsFromHistory: fields.has('commands') };
    await hub.call('POST /api/jobs/:name/start', { name, body });
  };
  const stop = () => hub.call('POST /api/jobs/:name/stop', { name }).then(() => `Stopped ${name}.`);
  const remove = () => hub.call('DELETE /api/jobs/:name', { name });
  const actions = useCan('Manage') && state && (
    <>
      {state === 'stopped' || state === 'halted' ? (
        <DialogButton label="Start" title={`Start ${name}`} look={{ variant: 'filled' }} act={start}>
          <StartField label="Start at" usual="Where it stopped" />
          <Note>Any other start drops its open windows, and reads back far enough for its first ones to be whole.</Note>
          <Checkbox name="commands" label="Send the commands and webhook rows that earlier events cause" />
        </DialogButton>
      ) : (
        <ActionButton act={stop}>Stop</ActionButton>
      )}
      <Button component={Link} to={page`/jobs/${name}/edit`} variant="default">
        Edit
      </Button>
      <DeleteButton what={name} remove={remove} holder={{ kind: 'job', name }} then={page`/jobs`}>
        Its open windows and dead letters go with it. What it has written stays.
      </DeleteButton>
    </>
  );
  return (
    <Page
      title={name}
      parent={['Jobs', page`/jobs`]}
      about={job.data && <JobState status={job.data.status} />}
      actions={actions}
    >
      <Loaded from={job}>{(job) => <Details job={job} />}</Loaded>
    </Page>
  );
}

function Target({ output }: { output: Wire<JobOutput> }) {
  if ('stream' in output) return <To to={page`/streams/${output.stream}`}>{output.stream}</To>;
  if ('definition' in output) return <To to={page`/definitions/${output.definition}`}>{output.definition}</To>;
  const form = OUTPUT_FORMS[outsideKindOf(output)];
  return form.summary?.(output) ?? form.label;
}

function Details({ job: { name, query, outputs, functions = {}, plan, status } }: { job: Wire<JobView> }) {
  const { lastError, lateSenders } = status;
  return (
    <>
      <Troubles group={name} trouble={status} />
      {lastError && status.deadLetters === 0 && (
        <Warning>
          The last error, in {lastError.step} at {time(lastError.time)}: {lastError.reason}
        </Warning>
      )}
      {lateSenders.slice(0, 3).map(({ sender, events, toleranceSeconds }) => (
        <Warning key={sender}>
          {plural(events, 'event')} of {sender ?? 'unnamed senders'} came late. A tolerance of {toleranceSeconds} s
          would have kept them.
        </Warning>
      ))}
      <Facts
        asTiles
        of={{
          Lag: count(status.lag),
          Watermark: status.watermark && time(status.watermark),
          'State size': `${count(Math.ceil(status.stateBytes / 1024))} KB`,
          'Dead letters': count(status.deadLetters),
          ...(status.expiredDeadLetters > 0 && { 'Expired dead letters': count(status.expiredDeadLetters) }),
          ...(status.withheldPublishes > 0 && { 'Withheld publishes': count(status.withheldPublishes) }),
          ...(status.withheldWebhookRows > 0 && { 'Withheld webhook rows': count(status.withheldWebhookRows) }),
          ...(status.expiredWebhookRows > 0 && { 'Expired webhook rows': count(status.expiredWebhookRows) }),
        }}
      />
      <Panel
        title="Plan"
        about={`It runs as ${plan.tasks === 'one' ? 'one task' : 'one task for each partition'}. ${plan.why}`}
      >
        <PlanGraph plan={plan} counters={status.steps} isRunning={status.state === 'running'} />
      </Panel>
      <SimpleGrid cols={{ base: 1, lg: 2 }}>
        <Panel title="Query and outputs">
          <TextBlock label="Query" text={query} />
          {Object.entries(functions).map(([name, source]) => (
            <TextBlock key={name} label={`Function ${name}`} text={source} />
          ))}
          <Facts
            of={Object.fromEntries(
              Object.entries(outputs).map(([alias, output]) => [
                `INTO ${alias}`,
                <Target key={alias} output={output} />,
              ]),
            )}
          />
        </Panel>
        <GroupPanel name={name} />
      </SimpleGrid>
    </>
  );
}
