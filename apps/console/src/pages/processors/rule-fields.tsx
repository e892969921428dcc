// The built-in `average` has a form of its own.
import { Fieldset, SimpleGrid, TextInput } from '@mantine/core';
import { useState } from 'react';
import { DeviceField } from '../../ui/device-field';
import type { Fields } from '../../ui/fields';
import { NumberField } from '../../ui/number-field';
import { SelectField } from '../../ui/select-field';
import { idsOf, idsText } from '../../ui/typed';
import { RelayAlarmFields, RelayFields, routingOf, USUAL_RELAY, type RelayTerms } from './relay-fields';

export interface Rule extends RelayTerms {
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

const USUAL = { field: 'Data', windowSeconds: 10, above: 24 };
const USUAL_COMMANDS = { minReadings: 8, onCommand: 'SWITCH-ON', offCommand: 'SWITCH-OFF' };
const KINDS = [
  { value: 'commands', label: 'Any device, with commands of my own' },
  { value: 'relay', label: 'A Tasmota or Shelly relay' },
];

const TEXTS = ['field', 'onCommand', 'offCommand', 'target', 'topic', 'commandKey', 'onWhen'];
const NUMBERS = [
  'windowSeconds',
  'minReadings',
  'above',
  'below',
  'repeatSeconds',
  'ttlSeconds',
  'relay',
  'retrySeconds',
  'alarmSeconds',
];
const COLUMNS = { base: 1, xs: 2 };

/** Gives a rule as its form would, were nothing changed. */
export const filledRule = ({ devices, ...rule }: Rule): Rule => ({
  ...USUAL,
  ...(rule.relay ? USUAL_RELAY : USUAL_COMMANDS),
  ...rule,
  devices: devicesOf(idsText(devices)),
});

function devicesOf(text: string): Rule['devices'] {
  const ids = idsOf(text);
  return ids?.length === 1 ? ids[0] : ids;
}

export function describeRule(rule: Rule): string {
  const { field, windowSeconds, above, below, onCommand, offCommand, target, relay, onWhen } = filledRule(rule);
  const crossing = `${field} of ${idsText(rule.devices) || 'any device'} averages above ${above} over ${windowSeconds} s`;
  const [high, low] = onWhen === 'below' ? ['off', 'on'] : ['on', 'off'];
  if (relay)
    return `Switches relay ${relay} of ${target ?? 'the sensor'} ${high} when ${crossing}, and ${low} below ${below}.`;
  const off = below === undefined ? '' : `, and ${offCommand} below ${below}`;
  return `Sends ${onCommand} to ${target ?? 'the sensor'} when ${crossing}${off}.`;
}

export function ruleOf(fields: Fields): Rule {
  const texts = TEXTS.map((name) => [name, fields.text(name)]);
  const numbers = NUMBERS.map((name) => [name, fields.number(name)]);
  return {
    ...(Object.fromEntries([...texts, ...numbers]) as Rule),
    ...routingOf(fields),
    devices: devicesOf(fields.raw('devices')),
  };
}

export function RuleFields({ rule = {} }: { rule?: Rule }) {
  const [kind, setKind] = useState(rule.relay ? 'relay' : 'commands');
  const isRelay = kind === 'relay';
  const usual = { ...USUAL, ...USUAL_COMMANDS, ...(isRelay && USUAL_RELAY) };
  const { field, windowSeconds, minReadings, above, below, onCommand, offCommand, target } = { ...usual, ...rule };
  return (
    <>
      <SelectField label="What it switches" data={KINDS} value={kind} onChange={setKind} />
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
          <NumberField key={kind} name="minReadings" label="Minimum readings" defaultValue={minReadings} required />
        </SimpleGrid>
      </Fieldset>
      <Fieldset legend="Switch">
        <SimpleGrid cols={COLUMNS} spacing="sm">
          <NumberField name="above" label="When above" defaultValue={above} required />
          {!isRelay && <TextInput name="onCommand" label="Command when above" defaultValue={onCommand} required />}
          <NumberField
            name="below"
            label="When below"
            defaultValue={below}
            placeholder={isRelay ? undefined : 'Never'}
            required={isRelay}
          />
          {!isRelay && <TextInput name="offCommand" label="Command when below" defaultValue={offCommand} required />}
          <DeviceField name="target" label="Target" placeholder="The sensor itself" defaultValue={target} />
          {isRelay ? (
            <RelayFields terms={rule} />
          ) : (
            <TextInput name="topic" label="Topic" placeholder="For a topic profile" defaultValue={rule.topic} />
          )}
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
            style={{ gridColumn: '1 / -1' }}
          />
        </SimpleGrid>
      </Fieldset>
      {isRelay && <RelayAlarmFields terms={rule} />}
    </>
  );
}
