import { Button, Group, Progress, Stack } from '@mantine/core';
import { Play } from 'lucide-react';
import { useState } from 'react';
import { useGet } from '../../api/queries';
import { BusyButton } from '../../ui/busy-button';
import { plural } from '../../ui/format';
import { Note, Panel } from '../../ui/page';
import { NO_RANGE, RangeField, rangeOf, type Range } from '../../ui/range-field';
import { SelectField } from '../../ui/select-field';
import { Problem } from '../../ui/states';
import { useBacktest } from './backtest';
import { BacktestResults } from './backtest-results';
import { triggerOf, type Draft } from './draft';

interface Asked {
  readonly draft: Draft;
  readonly range: Range;
  readonly dataSet: string;
  readonly chart: string | undefined;
}

interface Props {
  readonly draft: Draft;
  /** Its readings are drawn first. */
  readonly deviceId: string | undefined;
  /** Words a refusal with the labels of the rule's form. */
  readonly blame: (error: Error) => Error;
}

const bodyOf = ({ draft, range, dataSet, chart }: Asked) => ({
  rule: triggerOf(draft),
  ...rangeOf(range),
  dataSet: dataSet || undefined,
  chart,
});

/** Who is told, and how grave it is, changes no alarm. */
const keyOf = ({ draft: { severity, notify, escalate, ...trigger }, range, dataSet }: Asked) =>
  JSON.stringify([trigger, range, dataSet]);

export function BacktestPanel({ draft, deviceId, blame }: Props) {
  const [range, setRange] = useState({ ...NO_RANGE, span: 'week' });
  const [dataSet, setDataSet] = useState('');
  const definitions = useGet('GET /api/definitions').data ?? [];
  const sources = [
    { value: '', label: `The stream ${draft.stream}` },
    ...definitions.flatMap(({ name, dataSet }) => (dataSet ? { value: name, label: `The data set ${name}` } : [])),
  ];
  const backtest = useBacktest(bodyOf, blame);
  const { data: result, variables: tried, progress, isPending } = backtest;
  const asked = { draft, range, dataSet, chart: deviceId };
  const isCurrent = tried !== undefined && keyOf(tried) === keyOf(asked);
  return (
    <Panel
      title="Try it"
      about="See the alarms that the rule would have raised. Nothing is stored, and nobody is told."
    >
      <Group gap="xs" align="flex-end">
        <RangeField label="Over" value={range} onChange={setRange} />
        {sources.length > 1 && (
          <SelectField label="Read" data={sources} value={dataSet} onChange={setDataSet} maw={240} />
        )}
        <BusyButton leftSection={<Play size={14} />} isBusy={isPending} onClick={() => backtest.mutate(asked)}>
          {range.span === 'week' ? 'Try it on last week' : 'Try it'}
        </BusyButton>
      </Group>
      {isPending && (
        <Group wrap="nowrap">
          <Stack gap={4} flex={1}>
            <Progress aria-label="Progress" value={100 * (progress?.share ?? 0)} />
            <Note>It has read {plural(progress?.events ?? 0, 'event')}.</Note>
          </Stack>
          <Button variant="default" size="xs" onClick={backtest.stop}>
            Stop
          </Button>
        </Group>
      )}
      {isCurrent && <Problem error={backtest.error} />}
      {result && (
        <BacktestResults
          result={result}
          changed={isCurrent ? undefined : draft}
          firstDevice={tried.chart}
          fetchChart={(chart) => backtest.mutate({ ...asked, chart })}
        />
      )}
    </Panel>
  );
}
