import { Divider, Grid, Stack, TextInput } from '@mantine/core';
import { useDebouncedValue } from '@mantine/hooks';
import { useRef, useState } from 'react';
import { useCan } from '../../api/session';
import { Form } from '../../ui/actions';
import { Fields } from '../../ui/fields';
import { Panel } from '../../ui/page';
import { Warning } from '../../ui/states';
import { useUnsaved } from '../../ui/unsaved';
import { AddReadingsToDashboard } from '../dashboards/add-to-dashboard';
import { ReadingsChart, readingsOf, useDeviceTail } from '../devices/readings';
import { BacktestPanel } from './backtest-panel';
import type { Comparison } from './conditions';
import { CoverageFields } from './coverage-fields';
import { termsOf, type Draft, type RuleTerms } from './draft';
import { NoticeFields } from './notice-fields';
import { TriggerFields } from './trigger-fields';
import { useLimits } from './twins';

interface Props {
  readonly initial: Draft;
  /** A new rule has a field for its name, which begins with this. */
  readonly proposedName?: string;
  /** The rule is made from this device's chart. */
  readonly deviceId?: string;
  readonly save: (terms: RuleTerms, fields: Fields) => Promise<string>;
}

export function RuleEditor({ initial, proposedName, deviceId, save }: Props) {
  const [draft, setDraft] = useState(initial);
  const change = (part: Partial<Draft>) => setDraft((before) => ({ ...before, ...part }));
  useUnsaved(JSON.stringify(draft) !== JSON.stringify(initial));
  const isSaved = proposedName === undefined;
  const canWatch = useCan('ServiceConnect', 'ReadAll');
  const inside = useRef<HTMLDivElement>(null);
  const blame = (error: Error) => {
    const form = inside.current?.closest('form');
    return form ? new Fields(form, '').blame(error) : error;
  };
  return (
    <Grid>
      <Grid.Col span={{ base: 12, lg: 5.5 }}>
        <Panel title="Rule">
          <Form submit={isSaved ? 'Save' : 'Create'} act={async (fields) => save(termsOf(draft), fields)}>
            <Stack gap="sm" ref={inside}>
              {!isSaved && (
                <TextInput
                  name="name"
                  label="Name"
                  defaultValue={proposedName}
                  placeholder="Such as freezer-too-warm"
                  required
                />
              )}
              <TriggerFields draft={draft} change={change} />
              {isSaved && (draft.kind === 'silence') !== (initial.kind === 'silence') && (
                <Warning>A change between silence and a condition ends the rule's active alarms.</Warning>
              )}
              <Divider mt={6} />
              <CoverageFields draft={draft} change={change} isSaved={isSaved} />
              <Divider mt={6} />
              <NoticeFields draft={draft} change={change} />
            </Stack>
          </Form>
        </Panel>
      </Grid.Col>
      <Grid.Col span={{ base: 12, lg: 6.5 }}>
        <Stack>
          {deviceId && canWatch && draft.kind === 'limit' && draft.stream === 'telemetry' && (
            <LiveReadings deviceId={deviceId} comparison={draft.comparison} />
          )}
          <BacktestPanel draft={draft} deviceId={deviceId} blame={blame} />
        </Stack>
      </Grid.Col>
    </Grid>
  );
}

function LiveReadings({ deviceId, comparison: typed }: { deviceId: string; comparison: Comparison }) {
  const [comparison] = useDebouncedValue(typed, 200);
  const readings = readingsOf(useDeviceTail(deviceId).events).filter(({ numbers }) => numbers.has(comparison.field));
  const { limits } = useLimits([{ label: 'Limit', comparison, deviceIds: [deviceId] }]);
  return (
    <Panel
      title={`Readings of ${deviceId}`}
      about="The limit is drawn in as you type it."
      actions={<AddReadingsToDashboard deviceId={deviceId} names={[comparison.field]} />}
    >
      <ReadingsChart readings={readings} names={[comparison.field]} limits={limits} />
    </Panel>
  );
}
