import { NativeSelect, TextInput } from '@mantine/core';
import { ListFilter } from 'lucide-react';
import { useState } from 'react';
import { DialogButton } from '../../ui/actions';
import type { Fields } from '../../ui/fields';
import { FilterPill } from '../../ui/filter-pill';
import { TimeField } from '../../ui/time-field';
import { useView } from '../../ui/view';
import { useZoneName } from '../../ui/zone';
import { ARRIVAL, conditionOf, describeCondition, EMPTINESS, OPERATORS, type Field } from './odata';

/** The grid and the chart share their filters. */
export function useFilters() {
  const [{ filter: filters }, change] = useView({ filter: [] as string[] });
  return {
    filters,
    filter: filters.map((condition) => `(${condition})`).join(' and '),
    setFilters: (filter: string[]) => change({ filter }),
  };
}

function ValueField({ dataType }: Pick<Field, 'dataType'>) {
  const zone = useZoneName();
  const field = { name: 'value', label: 'Value' };
  if (dataType === 'Boolean') return <NativeSelect {...field} data={['true', 'false']} />;
  if (dataType === 'Date') return <TimeField {...field} type="date" />;
  if (dataType === 'DateTime')
    return <TimeField {...field} description={`In ${zone}, as the grid shows it.`} step={1} />;
  return <TextInput {...field} />;
}

export function Filters({ fields }: { fields: readonly Field[] }) {
  const { filters, setFilters } = useFilters();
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
        {!(operator in EMPTINESS) && <ValueField key={field.dataType} dataType={field.dataType} />}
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
