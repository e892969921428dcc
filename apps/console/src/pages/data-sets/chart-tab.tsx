import { Checkbox, Group, NativeSelect } from '@mantine/core';
import { ChartLine, Plus } from 'lucide-react';
import type { PanelSource } from '#core/api';
import { DialogButton } from '../../ui/actions';
import type { Fields } from '../../ui/fields';
import { FilterPill } from '../../ui/filter-pill';
import { Panel } from '../../ui/page';
import { Empty } from '../../ui/states';
import { useView } from '../../ui/view';
import { AddToDashboard } from '../dashboards/add-to-dashboard';
import { written } from '../dashboards/dashboard';
import { FieldSelect } from '../trends/field-select';
import { ALL } from '../trends/range';
import { RangeBar, useRangeChoice } from '../trends/range-bar';
import { isCounter } from '../trends/target';
import { Trend } from '../trends/trend';
import { Filters, useFilters } from './filters';
import { isNumberField, type Field } from './odata';

/** No column has this name. */
const ONE_LINE = '_';

export function ChartTab({ name, fields }: { name: string; fields: readonly Field[] }) {
  const numbers = fields.filter(isNumberField);
  const labels = fields.filter(({ dataType, array }) => dataType === 'String' && !array).map(({ name }) => name);
  const [view, change] = useView({ draw: '', lines: '', left: [] as string[], right: [] as string[] });
  const choice = useRangeChoice(ALL);
  const { filter } = useFilters();
  const usual = numbers.find(({ name }) => !isCounter(name)) ?? numbers[0];
  const value = (numbers.find(({ name }) => name === view.draw) ?? usual)?.name;
  if (!value)
    return (
      <Panel>
        <Empty icon={ChartLine} title="This data set has no numbers to draw" />
      </Panel>
    );

  const by = view.lines === ONE_LINE ? [] : labels.includes(view.lines) ? [view.lines] : undefined;
  // The filter and the choice of lines name this data set's columns.
  const sourceOf = (field: string): PanelSource =>
    field.startsWith(`${name}.`) ? { field, by, filter: filter || undefined } : { field };
  const sources = [
    ...[`${name}.${value}`, ...view.left].map(sourceOf),
    ...view.right.map((field) => ({ ...sourceOf(field), axis: 'right' as const })),
  ];
  const compare = async (form: Fields) => {
    const side = form.has('right') ? 'right' : 'left';
    change({ [side]: [...new Set([...view[side], form.raw('field')])] });
  };
  return (
    <Panel>
      <Group gap="xs" align="flex-end">
        <NativeSelect
          size="xs"
          label="Draw"
          data={numbers.map(({ name }) => name)}
          value={value}
          onChange={({ target }) => change({ draw: target.value })}
        />
        <NativeSelect
          size="xs"
          label="A line for each"
          data={[{ value: '', label: 'Series' }, ...labels, { value: ONE_LINE, label: 'Nothing' }]}
          value={by ? view.lines : ''}
          onChange={({ target }) => change({ lines: target.value })}
        />
        <DialogButton
          label="Compare"
          title="Draw another field too"
          submit="Draw"
          look={{ size: 'xs', leftSection: <Plus size={14} /> }}
          act={compare}
        >
          <FieldSelect name="field" isForNumbers />
          <Checkbox name="right" label="On an axis of its own, on the right" />
        </DialogButton>
        <Filters fields={fields} />
        {(['left', 'right'] as const).flatMap((side) =>
          view[side].map((field) => (
            <FilterPill
              key={`${side} ${field}`}
              text={field}
              onRemove={() => change({ [side]: view[side].filter((other) => other !== field) })}
            />
          )),
        )}
      </Group>
      <Group gap="xs" justify="space-between">
        <RangeBar choice={choice} />
        <AddToDashboard panel={{ type: 'trend', of: written(sources) }} range={choice.chosen} />
      </Group>
      <div className="tall">
        <Trend label={`Chart of ${value}`} subject={{ sources }} choice={choice} />
      </div>
    </Panel>
  );
}
