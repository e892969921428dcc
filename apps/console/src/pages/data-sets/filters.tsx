import { NativeSelect, TextInput } from '@mantine/core';
import { ListFilter } from 'lucide-react';
import { useState } from 'react';
import { DialogButton } from '../../ui/actions';
import type { Fields } from '../../ui/fields';
import { FilterPill } from '../../ui/filter-pill';
import { useView } from '../../ui/view';
import { useZoneName } from '../../ui/zone';
import { ARRIVAL, conditionOf, describeCondition, EMPTINESS, OPERATORS, type Field } from './odata';

const INPUTS: Partial<Record<Field['dataType'], string>> = { Date: 'date', DateTime: 'datetime-local' };

/** The grid and the chart share their filters. */
export function useFilters() {
  const [{ filter: filters }, change] = useView({ filter: [] as string[] });
  return {
    filters,
    filter: filters.map((condition) => `(${condition})`).join(' and '),
    setFilters: (filter: string[]) => change({ filter }),
  };
}

export function Filters({ fields }: { fields: readonly Field[] }) {
  const { filters, setFilters } = useFilters();
  const zone = useZoneName();
  const choices = fields.filter(({ array }) => !array);
  const [field, setField] = useState(choices[0] ?? ARRIVAL);
  const [chosen, choose] = useState('eq');
  const comparisons = Object.entries(OPERATORS).filter(([value]) =>
    field.dataType === 'Boolean' ? ['eq', 'ne'].includes(value) : value !== 'contains' || field.dataType === 'String',
  );
  const operators = [...comparisons, ...Object.entries(EMPTINESS)];
  const operator = operators.some(([value]) => value === chosen) ? chosen : 'eq';
  const add = async (form: Fields) =>
    setFilters([...new Set([...filters, conditionOf(field, operator, form.raw('value'))])]);
  return (
    <>
      <DialogButton
        label="Filter"
        submit="Apply"
        look={{ size: 'xs', leftSection: <ListFilter size={14} /> }}
        act={add}
      >
        <NativeSelect
          label="Column"
          data={choices.map(({ name }) => name)}
          value={field.name}
          onChange={({ target }) => setField(choices.find(({ name }) => name === target.value) ?? field)}
          data-autofocus
        />
        <NativeSelect
          label="Comparison"
          value={operator}
          onChange={({ target }) => choose(target.value)}
          data={operators.map(([value, label]) => ({ value, label }))}
        />
        {operator in EMPTINESS ? null : field.dataType === 'Boolean' ? (
          <NativeSelect name="value" label="Value" data={['true', 'false']} />
        ) : (
          <TextInput
            key={field.dataType}
            name="value"
            label="Value"
            description={field.dataType === 'DateTime' && `In ${zone}, as the grid shows it.`}
            type={INPUTS[field.dataType]}
            step={field.dataType === 'DateTime' ? 1 : undefined}
          />
        )}
      </DialogButton>
      {filters.map((condition) => (
        <FilterPill
          key={condition}
          text={describeCondition(condition)}
          onRemove={() => setFilters(filters.filter((other) => other !== condition))}
        />
      ))}
    </>
  );
}
