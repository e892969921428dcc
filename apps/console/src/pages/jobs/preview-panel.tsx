import { Chip, Group, Stack, Text } from '@mantine/core';
import { useMutation } from '@tanstack/react-query';
import { Play } from 'lucide-react';
import { useEffect, useState } from 'react';
import type { JobTerms, Preview, Wire } from '#core/api';
import { hub } from '../../api/client';
import { isNumeric } from '../../api/json';
import { BusyButton } from '../../ui/busy-button';
import { DataTable } from '../../ui/data-table';
import { FilePicker, type PickedFile } from '../../ui/file-picker';
import { brief, plural, time } from '../../ui/format';
import { Note, Panel } from '../../ui/page';
import { NO_RANGE, RangeField, rangeOf } from '../../ui/range-field';
import { Empty, Problem, Warning } from '../../ui/states';
import type { Draft } from './draft';
import { PlanGraph } from './plan-graph';

const ROWS_SHOWN = 100;

interface PreviewPanelProps {
  readonly job: string | undefined;
  readonly draft: Draft;
  readonly plan: Preview['plan'] | undefined;
  readonly currentTerms: () => Promise<JobTerms>;
}

export function PreviewPanel({ job, draft, plan, currentTerms }: PreviewPanelProps) {
  const [files, setFiles] = useState<[alias: string, file: PickedFile][]>([]);
  const picked = files.filter(([alias]) => plan?.inputs.includes(alias));
  const [range, setRange] = useState(NO_RANGE);
  const preview = useMutation({
    async mutationFn() {
      const source =
        picked.length > 0
          ? { files: Object.fromEntries(picked.map(([alias, { format, text }]) => [alias, { format, text }])) }
          : rangeOf(range);
      return hub.call('POST /api/jobs/preview', { body: { ...(await currentTerms()), job, ...source } });
    },
  });
  // Rows must not stand under a query, a file or a range that did not give them.
  const { reset } = preview;
  useEffect(() => reset(), [reset, draft, files, range]);
  const without = (alias: string) => files.filter(([other]) => other !== alias);
  const actions = (
    <>
      {plan?.inputs.map((alias) => (
        <FilePicker
          key={alias}
          label={`File for ${alias}`}
          onPick={(file) => setFiles([...without(alias), [alias, file]])}
        />
      ))}
      <BusyButton
        size="xs"
        leftSection={<Play size={14} />}
        isBusy={preview.isPending}
        onClick={() => preview.mutate()}
      >
        Preview
      </BusyButton>
    </>
  );
  const shown = preview.data?.plan ?? plan;
  return (
    <>
      <Panel
        title="Preview"
        about={`Runs the query on ${picked.length > 0 ? 'your files' : 'stored events'}, and writes nothing.`}
        actions={actions}
      >
        {picked.length === 0 ? (
          <RangeField label="Events" usual="The latest 1,000" value={range} onChange={setRange} />
        ) : (
          <Group gap={6}>
            {picked.map(([alias, { name }]) => (
              <Chip key={alias} size="xs" checked onChange={() => setFiles(without(alias))}>
                {alias}: {name}
              </Chip>
            ))}
          </Group>
        )}
        <Problem error={preview.error} />
        {preview.data ? (
          <Results preview={preview.data} />
        ) : (
          !preview.error && <Note>No preview of this query yet.</Note>
        )}
      </Panel>
      {shown && (
        <Panel title="Plan" about={preview.data ? 'With the counts of the last preview.' : shown.why}>
          <PlanGraph plan={shown} counters={preview.data?.steps} />
        </Panel>
      )}
    </>
  );
}

function Results({ preview: { outputs, failures, isCut, stoppedAt } }: { preview: Wire<Preview> }) {
  return (
    <>
      {stoppedAt && <Warning>It reached a limit, and read only the events before {time(stoppedAt)}.</Warning>}
      {failures[0] && (
        <Warning>
          {plural(failures.length, 'event')} could not be used. The first, in {failures[0].step}: {failures[0].reason}
        </Warning>
      )}
      {Object.entries(outputs as Record<string, Record<string, unknown>[]>).map(([alias, all]) => {
        const rows = all.slice(0, ROWS_SHOWN);
        return (
          <Stack key={alias} gap={4}>
            <Text size="sm" fw={500}>
              {alias}: {isCut && 'at least '}
              {plural(all.length, 'row')}
              {all.length > ROWS_SHOWN && `, of which the first ${ROWS_SHOWN}`}
            </Text>
            <DataTable
              label={`Rows of ${alias}`}
              staysGrid
              rows={rows}
              maxHeight={320}
              keyOf={(_, index) => index}
              empty={<Empty title="No rows">The plan's counts show in which step they were lost.</Empty>}
              columns={[...new Set(rows.flatMap(Object.keys))].slice(0, 50).map((title) => ({
                title,
                kind: isNumeric(rows[0]?.[title]) ? 'number' : undefined,
                cell: (row: Record<string, unknown>) => brief(row[title]),
              }))}
            />
          </Stack>
        );
      })}
    </>
  );
}
