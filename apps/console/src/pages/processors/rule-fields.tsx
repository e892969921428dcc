// The built-in `average` has a form of its own.
import { Fieldset, SimpleGrid, TextInput } from '@mantine/core';
import { DeviceField } from '../../ui/device-field';
import type { Fields } from '../../ui/fields';
import { NumberField } from '../../ui/number-field';
import { idsOf, idsText } from '../../ui/typed';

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
  readonly commandKey?: string;
  readonly repeatSeconds?: number;
  readonly ttlSeconds?: number;
}

const USUAL = {
  field: 'Data',
  windowSeconds: 10,
  minReadings: 8,
  above: 24,
  onCommand: 'SWITCH-ON',
  offCommand: 'SWITCH-OFF',
};

const TEXTS = ['field', 'onCommand', 'offCommand', 'target', 'topic', 'commandKey'];
const NUMBERS = ['windowSeconds', 'minReadings', 'above', 'below', 'repeatSeconds', 'ttlSeconds'];
const COLUMNS = { base: 1, xs: 2 };

/** Gives a rule as its form would, were nothing changed. */
export const filledRule = ({ devices, ...rule }: Rule): Rule => ({
  ...USUAL,
  ...rule,
  devices: devicesOf(idsText(devices)),
});

function devicesOf(text: string): Rule['devices'] {
  const ids = idsOf(text);
  return ids?.length === 1 ? ids[0] : ids;
}

export function describeRule(rule: Rule): string {
  const { field, windowSeconds, above, below, onCommand, offCommand, target } = { ...USUAL, ...rule };
  const off = below === undefined ? '' : `, and ${offCommand} below ${below}`;
  return `Sends ${onCommand} to ${target ?? 'the sensor'} when ${field} of ${idsText(rule.devices) || 'any device'} averages above ${above} over ${windowSeconds} s${off}.`;
}

export function ruleOf(fields: Fields): Rule {
  const texts = TEXTS.map((name) => [name, fields.text(name)]);
  const numbers = NUMBERS.map((name) => [name, fields.number(name)]);
  return { ...(Object.fromEntries([...texts, ...numbers]) as Rule), devices: devicesOf(fields.raw('devices')) };
}

export function RuleFields({ rule = {} }: { rule?: Rule }) {
  const { field, windowSeconds, minReadings, above, below, onCommand, offCommand, target } = { ...USUAL, ...rule };
  return (
    <>
      <Fieldset legend="Watch">
        <SimpleGrid cols={COLUMNS} spacing="sm">
          <DeviceField
            name="devices"
            label="Sensor"
            placeholder="Every device"
            takesSeveral
            defaultValue={idsText(rule.devices)}
          />
          <TextInput name="field" label="Field" defaultValue={field} required />
          <NumberField name="windowSeconds" label="Average over seconds" defaultValue={windowSeconds} required />
          <NumberField name="minReadings" label="Minimum readings" defaultValue={minReadings} required />
        </SimpleGrid>
      </Fieldset>
      <Fieldset legend="Switch">
        <SimpleGrid cols={COLUMNS} spacing="sm">
          <NumberField name="above" label="When above" defaultValue={above} required />
          <TextInput name="onCommand" label="Command when above" defaultValue={onCommand} required />
          <NumberField name="below" label="When below" defaultValue={below} placeholder="Never" />
          <TextInput name="offCommand" label="Command when below" defaultValue={offCommand} required />
          <DeviceField name="target" label="Target" placeholder="The sensor itself" defaultValue={target} />
          <TextInput name="topic" label="Topic" placeholder="For Tasmota or Shelly" defaultValue={rule.topic} />
          <NumberField
            name="repeatSeconds"
            label="Seconds before a repeat"
            placeholder="60"
            defaultValue={rule.repeatSeconds}
          />
          <NumberField
            name="ttlSeconds"
            label="Time to live, in seconds"
            placeholder="3600"
            defaultValue={rule.ttlSeconds}
          />
          <TextInput
            name="commandKey"
            label="Key"
            description="Rules with one key replace each other's waiting commands."
            placeholder="The rule's own"
            defaultValue={rule.commandKey}
          />
        </SimpleGrid>
      </Fieldset>
    </>
  );
}
