// These are the parts of the rule's form that only a relay has.
import { Fieldset, SimpleGrid, Stack } from '@mantine/core';
import { useState } from 'react';
import type { AlarmRouting } from '#core/api';
import type { Fields } from '../../ui/fields';
import { NumberField } from '../../ui/number-field';
import { SelectField } from '../../ui/select-field';
import { NoticeFields, type Routing } from '../alarm-rules/notice-fields';

export interface RelayTerms extends Partial<AlarmRouting> {
  readonly relay?: number;
  readonly onWhen?: string;
  readonly retrySeconds?: number;
  readonly alarmSeconds?: number;
}

export const USUAL_RELAY: Omit<Routing, 'escalate'> & { onWhen: string; minReadings: number } = {
  onWhen: 'above',
  minReadings: 1,
  severity: 'major',
  notify: [],
};

const SIDES = [
  { value: 'above', label: 'When above, as for a fan' },
  { value: 'below', label: 'When below, as for a heater' },
];

export const routingOf = (fields: Fields) => fields.json('routing', 'The alarm') as Partial<AlarmRouting> | undefined;

export const RelayFields = ({ terms: { relay = 1, onWhen = USUAL_RELAY.onWhen } }: { terms: RelayTerms }) => (
  <>
    <NumberField name="relay" label="Relay number" defaultValue={relay} required />
    <SelectField name="onWhen" label="The relay is on" data={SIDES} defaultValue={onWhen} />
  </>
);

export function RelayAlarmFields({ terms }: { terms: RelayTerms }) {
  const { severity = USUAL_RELAY.severity, notify = USUAL_RELAY.notify, escalate, retrySeconds, alarmSeconds } = terms;
  const [routing, setRouting] = useState<Routing>({ severity, notify, escalate });
  return (
    <Fieldset legend="If the relay does not follow">
      <Stack gap="sm">
        <SimpleGrid cols={{ base: 1, xs: 2 }} spacing="sm">
          <NumberField
            name="retrySeconds"
            label="Send again after seconds"
            placeholder="10"
            defaultValue={retrySeconds}
          />
          <NumberField
            name="alarmSeconds"
            label="Raise an alarm after seconds"
            placeholder="30"
            defaultValue={alarmSeconds}
          />
        </SimpleGrid>
        <NoticeFields draft={routing} change={(part) => setRouting({ ...routing, ...part })} />
      </Stack>
      <input type="hidden" name="routing" value={JSON.stringify(routing)} />
    </Fieldset>
  );
}
