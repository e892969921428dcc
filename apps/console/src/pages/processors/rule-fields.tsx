// The built-in `average` has a form of its own.
import { Autocomplete, Fieldset, NumberInput, SimpleGrid, TextInput, type AutocompleteProps } from '@mantine/core';
import { useDebouncedValue } from '@mantine/hooks';
import { useState } from 'react';
import { useGet } from '../../api/queries';
import { useCan } from '../../api/session';
import type { Fields } from '../../ui/fields';

export interface Rule {
  readonly devices?: string | string[];
  readonly field?: string;
  readonly windowSeconds?: number;
  readonly minReadings?: number;
  readonly above?: number;
  readonly below?: number;
  readonly onCommand?: string;
  readonly offCommand?: string;
  readonly target?: string;
  readonly topic?: string;
}

const USUAL = {
  field: 'Data',
  windowSeconds: 10,
  minReadings: 8,
  above: 24,
  onCommand: 'SWITCH-ON',
  offCommand: 'SWITCH-OFF',
};

const COLUMNS = { base: 1, xs: 2 };

/** An id holds no space, so spaces separate a list. */
const sensorsOf = ({ devices = [] }: Rule) => [devices].flat().join(' ');

export function describeRule(rule: Rule): string {
  const { field, windowSeconds, above, below, onCommand, offCommand, target } = { ...USUAL, ...rule };
  const off = below === undefined ? '' : `, and ${offCommand} below ${below}`;
  return `Sends ${onCommand} to ${target ?? 'the sensor'} when ${field} of ${sensorsOf(rule) || 'any device'} averages above ${above} over ${windowSeconds} s${off}.`;
}

/** Settings that the form lacks stay as they are. */
export function ruleOf(fields: Fields, before: Rule = {}): Rule {
  const devices = fields.text('devices')?.split(/\s+/);
  const texts = ['field', 'onCommand', 'offCommand', 'target', 'topic'].map((name) => [name, fields.text(name)]);
  const numbers = ['windowSeconds', 'minReadings', 'above', 'below'].map((name) => [name, fields.number(name)]);
  return {
    ...before,
    ...(Object.fromEntries([...texts, ...numbers]) as Rule),
    devices: devices?.length === 1 ? devices[0] : devices,
  };
}

function DeviceField({ defaultValue = '', ...field }: AutocompleteProps) {
  const [value, setValue] = useState(defaultValue);
  const [search] = useDebouncedValue(value.slice(0, 128), 200);
  const enabled = useCan('RegistryRead');
  const { data = [] } = useGet('GET /devices', { query: { top: 8, search } }, { enabled, keepsLast: true });
  return <Autocomplete {...field} value={value} onChange={setValue} data={data.map(({ deviceId }) => deviceId)} />;
}

export function RuleFields({ rule = {} }: { rule?: Rule }) {
  const { field, windowSeconds, minReadings, above, below, onCommand, offCommand, target } = { ...USUAL, ...rule };
  return (
    <>
      <Fieldset legend="Watch">
        <SimpleGrid cols={COLUMNS} spacing="sm">
          <DeviceField name="devices" label="Sensor" placeholder="Every device" defaultValue={sensorsOf(rule)} />
          <TextInput name="field" label="Field" defaultValue={field} required />
          <NumberInput
            name="windowSeconds"
            label="Average over seconds"
            defaultValue={windowSeconds}
            min={0}
            required
          />
          <NumberInput name="minReadings" label="Minimum readings" defaultValue={minReadings} min={1} required />
        </SimpleGrid>
      </Fieldset>
      <Fieldset legend="Switch">
        <SimpleGrid cols={COLUMNS} spacing="sm">
          <NumberInput
            name="above"
            label="When above"
            defaultValue={above}
            allowedDecimalSeparators={['.', ',']}
            required
          />
          <TextInput name="onCommand" label="Command when above" defaultValue={onCommand} required />
          <NumberInput
            name="below"
            label="When below"
            defaultValue={below}
            allowedDecimalSeparators={['.', ',']}
            placeholder="Never"
          />
          <TextInput name="offCommand" label="Command when below" defaultValue={offCommand} required />
          <DeviceField name="target" label="Target" placeholder="The sensor itself" defaultValue={target} />
          <TextInput
            name="topic"
            label="Topic"
            placeholder="Only for Tasmota, Shelly and the like"
            defaultValue={rule.topic}
          />
        </SimpleGrid>
      </Fieldset>
    </>
  );
}
