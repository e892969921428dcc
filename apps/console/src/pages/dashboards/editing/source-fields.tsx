import { Button, Fieldset, Group, NativeSelect, SimpleGrid, TextInput } from '@mantine/core';
import { useState } from 'react';
import type { PanelSource } from '#core/api';
import { DeviceField } from '../../../ui/device-field';
import { FieldSelect } from '../../trends/field-select';
import type { PanelType } from '../dashboard';
import { byText, devicesText } from './panel-draft';

const AXES = [
  { value: '', label: 'Left' },
  { value: 'right', label: 'Right' },
];

interface Row {
  readonly id: number;
  readonly source: Partial<PanelSource>;
}

/** Asks for the columns that a panel shows. */
export function SourceFields({ type, initial }: { type: PanelType; initial: readonly PanelSource[] }) {
  const [rows, setRows] = useState<Row[]>(() =>
    (initial.length > 0 ? initial : [{}]).map((source, id) => ({ id, source })),
  );
  const takesSeveral = type !== 'value' && type !== 'gauge';
  const shown = takesSeveral ? rows : rows.slice(0, 1);
  const add = () => setRows([...rows, { id: Math.max(...rows.map(({ id }) => id)) + 1, source: {} }]);
  return (
    <>
      {shown.map(({ id, source: { field, label, axis, devices, filter, by } }, index) => (
        <Fieldset key={id} aria-label={`Field ${index + 1}`} p="sm">
          <SimpleGrid cols={{ base: 1, xs: 3 }}>
            <FieldSelect name="of" isForNumbers={type === 'trend' || type === 'gauge'} defaultValue={field} />
            <TextInput name="source.label" label="Label" placeholder="The column's name" defaultValue={label} />
            {type === 'trend' && (
              <NativeSelect name="source.axis" label="Axis" data={AXES} defaultValue={axis === 'right' ? axis : ''} />
            )}
          </SimpleGrid>
          <Group justify="space-between" align="flex-start" mt="xs" wrap="nowrap">
            <details open={Boolean(devices ?? filter ?? by)} style={{ flex: 1 }}>
              <summary>Which rows</summary>
              <SimpleGrid cols={{ base: 1, xs: 3 }} mt="xs">
                <DeviceField
                  name="source.devices"
                  label="Only devices"
                  placeholder="The panel's"
                  defaultValue={devicesText(devices)}
                  takesSeveral
                />
                <TextInput
                  name="source.filter"
                  label="Filter"
                  placeholder="Such as Sensor eq 'top'"
                  defaultValue={filter}
                />
                <TextInput
                  name="source.by"
                  label="A line for each"
                  placeholder="Series, or write none"
                  defaultValue={byText(by)}
                />
              </SimpleGrid>
            </details>
            {shown.length > 1 && (
              <Button variant="subtle" size="compact-xs" onClick={() => setRows(rows.filter((row) => row.id !== id))}>
                Remove
              </Button>
            )}
          </Group>
        </Fieldset>
      ))}
      {takesSeveral && (
        <Button variant="default" size="xs" onClick={add} style={{ alignSelf: 'start' }}>
          Add a field
        </Button>
      )}
    </>
  );
}
