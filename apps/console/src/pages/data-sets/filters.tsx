import { NativeSelect, Pill, TextInput } from '@mantine/core';
import { ListFilter } from 'lucide-react';
import { useState } from 'react';
import { useSearchParams } from 'react-router';
import { DialogButton } from '../../ui/actions';
import type { Fields } from '../../ui/fields';
import { ARRIVAL, conditionOf, describeCondition, OPERATORS, type Field } from './odata';

const INPUTS: Partial<Record<Field['dataType'], string>> = { Date: 'date', DateTime: 'datetime-local' };

/** Filters, order and page live in the address, so a view can be shared. */
export function useView() {
  const [parameters, setParameters] = useSearchParams();
  const view = {
    filters: parameters.getAll('filter'),
    order: parameters.get('order') ?? '',
    page: Math.max(0, Math.floor(Number(parameters.get('page'))) || 0),
  };
  const change = (part: Partial<typeof view>) => {
    const { filters, order, page } = { ...view, page: 0, ...part };
    setParameters({ filter: filters, ...(order && { order }), ...(page > 0 && { page: `${page}` }) });
  };
  return { ...view, filter: view.filters.map((condition) => `(${condition})`).join(' and '), change };
}

export function Filters({ fields }: { fields: readonly Field[] }) {
  const { filters, change } = useView();
  const choices = fields.filter(({ array }) => !array);
  const [field, setField] = useState(choices[0] ?? ARRIVAL);
  const operators = Object.entries(OPERATORS).filter(([value]) =>
    field.dataType === 'Boolean' ? ['eq', 'ne'].includes(value) : value !== 'contains' || field.dataType === 'String',
  );
  const add = async (form: Fields) =>
    change({ filters: [...new Set([...filters, conditionOf(field, form.raw('operator'), form.raw('value'))])] });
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
        <NativeSelect name="operator" label="Comparison" data={operators.map(([value, label]) => ({ value, label }))} />
        {field.dataType === 'Boolean' ? (
          <NativeSelect name="value" label="Value" data={['true', 'false']} />
        ) : (
          <TextInput
            key={field.dataType}
            name="value"
            label="Value"
            description={field.dataType === 'DateTime' && 'In UTC, as the grid shows it.'}
            type={INPUTS[field.dataType]}
            step={field.dataType === 'DateTime' ? 1 : undefined}
          />
        )}
      </DialogButton>
      {filters.map((condition) => (
        <Pill
          key={condition}
          maw="100%"
          bg="var(--mantine-color-cyan-light)"
          withRemoveButton
          removeButtonProps={{
            'aria-label': `Remove ${describeCondition(condition)}`,
            'aria-hidden': false,
            tabIndex: 0,
          }}
          onRemove={() => change({ filters: filters.filter((other) => other !== condition) })}
        >
          {describeCondition(condition)}
        </Pill>
      ))}
    </>
  );
}
