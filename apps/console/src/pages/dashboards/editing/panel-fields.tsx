import { NativeSelect, SimpleGrid, TextInput } from '@mantine/core';
import { useState } from 'react';
import { sourcesOf, type DashboardPanel } from '#core/api';
import { DeviceField } from '../../../ui/device-field';
import { NumberField } from '../../../ui/number-field';
import { rangeOptions } from '../../trends/range-bar';
import { TYPES, WIDTHS, type PanelOf, type PanelType } from '../dashboard';
import { devicesText } from './panel-draft';
import { SourceFields } from './source-fields';

const COLUMNS = { base: 1, xs: 3 };

type Members = Partial<Omit<PanelOf<'value'> & Pick<PanelOf<'gauge'>, 'min' | 'max'>, 'type' | 'of'>>;

const optionsOf = (all: Record<string, { label: string }>) =>
  Object.entries(all).map(([value, { label }]) => ({ value, label }));

export function PanelFields({ initial }: { initial?: DashboardPanel }) {
  const [type, setType] = useState(initial?.type ?? 'trend');
  const { title, width, devices, range = '', unit, decimals, min, max, staleSeconds }: Members = initial ?? {};
  const is = (...types: PanelType[]) => types.includes(type);
  const isGauge = is('gauge');
  return (
    <>
      <SimpleGrid cols={COLUMNS}>
        <NativeSelect
          name="type"
          label="Type"
          data={optionsOf(TYPES)}
          value={type}
          onChange={({ target }) => setType(target.value as PanelType)}
          data-autofocus
        />
        <TextInput name="title" label="Title" placeholder="What it shows" defaultValue={title} />
        <NativeSelect
          name="width"
          label="Width"
          data={[{ value: '', label: 'As suits its type' }, ...optionsOf(WIDTHS)]}
          defaultValue={width}
        />
      </SimpleGrid>
      {!is('alarms', 'switch') && <SourceFields type={type} initial={initial ? sourcesOf(initial) : []} />}
      <SimpleGrid cols={COLUMNS}>
        {is('switch') ? (
          <SwitchFields initial={initial?.type === 'switch' ? initial : undefined} />
        ) : (
          <DeviceField
            name="devices"
            label="Devices"
            placeholder="The dashboard's, or write all"
            defaultValue={devicesText(devices)}
            takesSeveral
          />
        )}
        {is('trend', 'value', 'timeline', 'alarms') && (
          <NativeSelect
            name="range"
            label="Range"
            data={[{ value: '', label: "The dashboard's" }, ...rangeOptions(...(range ? [range] : []))]}
            defaultValue={range}
          />
        )}
        {is('trend', 'value', 'gauge') && (
          <TextInput name="unit" label="Unit" placeholder="Such as °C" defaultValue={unit} />
        )}
        {is('trend', 'gauge') && (
          <>
            <NumberField name="min" label="Scale from" defaultValue={min} required={isGauge} />
            <NumberField name="max" label="Scale to" defaultValue={max} required={isGauge} />
          </>
        )}
        {is('value', 'gauge', 'table') && (
          <>
            <NumberField name="decimals" label="Decimals" placeholder="As needed" defaultValue={decimals} />
            <NumberField
              name="staleSeconds"
              label="Stale after, in seconds"
              placeholder="The dashboard's"
              defaultValue={staleSeconds}
            />
          </>
        )}
      </SimpleGrid>
    </>
  );
}

function SwitchFields({ initial }: { initial: PanelOf<'switch'> | undefined }) {
  const { device, relay, commands } = initial ?? {};
  const [isRelay, setRelay] = useState(!commands);
  return (
    <>
      <DeviceField name="device" label="Device" placeholder="The dashboard's" defaultValue={device} />
      <NativeSelect
        label="It switches"
        data={[
          { value: 'relay', label: 'A Tasmota or Shelly relay' },
          { value: 'commands', label: 'By commands of your own' },
        ]}
        value={isRelay ? 'relay' : 'commands'}
        onChange={({ target }) => setRelay(target.value === 'relay')}
      />
      {isRelay ? (
        <NumberField name="relay" label="Relay" placeholder="1" defaultValue={relay} />
      ) : (
        <>
          <TextInput
            name="reported"
            label="Reported property"
            placeholder="Such as fan"
            defaultValue={commands?.reported}
            required
          />
          <TextInput name="switchOn" label="Command for on" defaultValue={commands?.switchOn} required />
          <TextInput name="switchOff" label="Command for off" defaultValue={commands?.switchOff} required />
          <TextInput name="topic" label="Topic" placeholder="With a topic profile" defaultValue={commands?.topic} />
        </>
      )}
    </>
  );
}
