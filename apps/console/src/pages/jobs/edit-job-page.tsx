import type { Diagnostic } from '@codemirror/lint';
import type { EditorState } from '@codemirror/state';
import { Grid, NativeSelect, TextInput } from '@mantine/core';
import { useDebouncedValue } from '@mantine/hooks';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { useCallback, useRef, useState } from 'react';
import { useNavigate, useParams } from 'react-router';
import type { Answer, JobCheck } from '#core/api';
import { hub } from '../../api/client';
import { useGet } from '../../api/queries';
import { ownRemedy } from '../../api/remedies';
import { page } from '../../paths';
import { DialogButton } from '../../ui/actions';
import CodeEditor from '../../ui/code-editor';
import type { Fields } from '../../ui/fields';
import { NumberField } from '../../ui/number-field';
import { Note, Page, Panel, Status } from '../../ui/page';
import { StartField, startOf } from '../../ui/start-field';
import { Loaded, Problem, Warning } from '../../ui/states';
import { useUnsaved } from '../../ui/unsaved';
import { ZONE_NAMES } from '../../ui/zone';
import { Bindings } from './bindings';
import { draftOf, NEW_DRAFT, termsOf, usualWaitOf, type Draft } from './draft';
import { PreviewPanel } from './preview-panel';
import { SaveButton } from './save-button';
import { useCan } from '../../api/session';
import { Denied } from '../../ui/needs';
import { streamSql } from './sql-language';

const POLICIES = [
  { value: 'exact', label: 'Keep their own time' },
  { value: 'adjust', label: 'Adjust their time, as Azure does' },
  { value: 'drop', label: 'Drop them' },
];

export default function EditJobPage() {
  const { name } = useParams();
  const job = useGet('GET /api/jobs/:name', { name: name ?? '' }, { enabled: name !== undefined });
  if (!useCan('Manage'))
    return (
      <Page title="Jobs">
        <Denied anyOf={['Manage']} />
      </Page>
    );
  if (!name) return <Editor />;
  if (job.data) return <Editor job={job.data} />;
  return (
    <Page title={`Edit ${name}`} parent={['Jobs', page`/jobs`]}>
      <Loaded from={job}>{() => null}</Loaded>
    </Page>
  );
}

/** The first check learns which names the query uses, and the second judges their entries. */
async function check(draft: Draft, job: string | undefined) {
  const ask = (plan?: JobCheck['plan']) => hub.call('POST /api/jobs/check', { body: { ...termsOf(draft, plan), job } });
  const first = await ask();
  return { ...(first.plan ? await ask(first.plan) : first), terms: termsOf(draft, first.plan) };
}

/** The editor shows the place, so the excerpt that follows the first line is left out. */
const firstLine = (text: string) => text.replace(/\n.*/s, '');

function describeProblem(problem: NonNullable<JobCheck['problem']>): string {
  const remedy = ownRemedy(problem.code, problem);
  return remedy ? `${firstLine(problem.detail)} ${remedy}` : firstLine(problem.message);
}

const warningsOf = ({ plan }: JobCheck) => plan?.notes.filter(({ kind }) => kind === 'warning') ?? [];

function marksOf(checked: JobCheck, state: EditorState): Diagnostic[] {
  const { problem } = checked;
  const mark = (
    severity: Diagnostic['severity'],
    { message, line, column = 1 }: { message: string; line?: number; column?: number },
  ) => {
    if (!line || line > state.doc.lines) return [];
    const at = Math.min(state.doc.line(line).from + column - 1, state.doc.length);
    const to = Math.max(at, state.wordAt(at)?.to ?? Math.min(at + 1, state.doc.length));
    return [{ severity, message: firstLine(message), from: at, to }];
  };
  return [...(problem ? mark('error', problem) : []), ...warningsOf(checked).flatMap((note) => mark('warning', note))];
}

function Editor({ job }: { job?: Answer<'GET /api/jobs/:name'> }) {
  const name = job?.name;
  const navigate = useNavigate();
  const [initial] = useState(job ? draftOf(job) : NEW_DRAFT);
  const [draft, setDraft] = useState(initial);
  const change = (part: Partial<Draft>) => setDraft((before) => ({ ...before, ...part }));
  useUnsaved(JSON.stringify(draft) !== JSON.stringify(initial));
  const [settled] = useDebouncedValue(draft, 350);
  const {
    data: checked,
    error,
    isPlaceholderData,
  } = useQuery({
    queryKey: ['get', 'check', settled, name],
    queryFn: () => check(settled, name),
    placeholderData: keepPreviousData,
  });
  // While the text does not parse, the form beside it stays as it was.
  const [plan, setPlan] = useState<JobCheck['plan']>();
  if (checked?.plan && checked.plan !== plan) setPlan(checked.plan);

  const inputs = useRef(draft.inputs);
  inputs.current = draft.inputs;
  const [language] = useState(() =>
    streamSql(() => Object.values(inputs.current).flatMap((input) => ('stream' in input ? input.stream : []))),
  );
  // The example's output has no place yet, which is the next step and not the newcomer's mistake.
  const isExample =
    !error && settled.query === NEW_DRAFT.query && !settled.outputs.averages && Boolean(checked?.problem);
  const faultsIn = useCallback(
    (state: EditorState) => marksOf(isExample ? {} : (checked ?? {}), state),
    [checked, isExample],
  );
  const warnings = warningsOf(checked ?? {});
  const isSound = checked && !checked.problem && warnings.length === 0 && settled === draft && !isPlaceholderData;
  const currentTerms = async () => (await check(draft, name)).terms;

  const start = async (fields: Fields) => {
    const body = { ...(await currentTerms()), name: fields.text('name'), start: startOf(fields) };
    const { name } = await hub.call('POST /api/jobs', { body });
    await navigate(page`/jobs/${name}`);
  };
  const actions = job ? (
    <SaveButton job={job} currentTerms={currentTerms} />
  ) : (
    <DialogButton label="Start job" submit="Start" look={{ variant: 'filled' }} act={start}>
      <TextInput name="name" label="Name" required data-autofocus />
      <StartField label="Start at" usual="The earliest event, or the next if it sends commands or has a webhook" />
    </DialogButton>
  );
  return (
    <Page
      title={name ? `Edit ${name}` : 'New job'}
      parent={name ? [name, page`/jobs/${name}`] : ['Jobs', page`/jobs`]}
      actions={actions}
    >
      <Grid>
        <Grid.Col span={{ base: 12, lg: 8 }}>
          <Panel
            title="Query"
            about="Ctrl-Space completes inputs and fields."
            actions={isSound && <Status tone="good">No problems</Status>}
            h="100%"
          >
            <CodeEditor
              label="Query"
              language={language}
              lines={14}
              value={draft.query}
              onChange={(query) => change({ query })}
              faultsIn={faultsIn}
            />
            {isExample ? (
              <Note>This example averages each device's readings. Preview it, or choose where its rows go.</Note>
            ) : (
              <Problem error={error ?? (checked?.problem && { message: describeProblem(checked.problem) })} />
            )}
            {warnings.map(({ line, column, message }) => (
              <Warning key={`${line} ${column} ${message}`}>
                Line {line}: {message}
              </Warning>
            ))}
          </Panel>
        </Grid.Col>
        <Grid.Col span={{ base: 12, lg: 4 }}>
          <Panel title="Inputs and outputs" h="100%">
            {plan ? (
              <Bindings plan={plan} draft={draft} onChange={change} />
            ) : (
              <Note>They show here once the query can be read.</Note>
            )}
            <NativeSelect
              label="Time zone"
              description="For windows of hours and days, and for times that state no zone"
              data={[...new Set([...ZONE_NAMES, initial.timeZone ?? 'UTC'])]}
              value={draft.timeZone ?? 'UTC'}
              onChange={({ target }) => change({ timeZone: target.value })}
            />
            {/\bTIMESTAMP\s+BY\b/i.test(draft.query) && (
              <>
                <NativeSelect
                  label="Events out of order"
                  data={POLICIES}
                  value={draft.policy ?? 'exact'}
                  onChange={({ target }) => change({ policy: target.value as Draft['policy'] })}
                />
                <NumberField
                  label="Seconds to wait for them"
                  defaultValue={draft.outOfOrderSeconds}
                  placeholder={String(usualWaitOf(draft))}
                  onChange={(outOfOrderSeconds) => change({ outOfOrderSeconds })}
                />
              </>
            )}
          </Panel>
        </Grid.Col>
      </Grid>
      <PreviewPanel job={name} draft={draft} plan={plan} currentTerms={currentTerms} />
    </Page>
  );
}
