import { MAX_PANEL_DEVICES } from '#core/api';
import { groupBy } from '#core/base';
import { DataTable, type TableColumn } from '../../../ui/data-table';
import { time } from '../../../ui/format';
import { isNumberField } from '../../data-sets/odata';
import { sourceName } from '../../trends/load';
import type { Target } from '../../trends/target';
import type { PanelProps } from '../dashboard';
import { LastValues, Remarks, toneOf, valueText, type Reading } from './last-values';

type Row = [seriesId: string, readings: Reading[]];

/** It has a row for each series, and a column for each field. */
export function TablePanel(props: PanelProps<'table'>) {
  const valueColumn = (target: Target, _: number, all: readonly Target[]): TableColumn<Row> => ({
    title: sourceName(target, all),
    kind: isNumberField(target.value) ? 'number' : undefined,
    cell([, readings]) {
      const reading = readings.find((each) => each.target === target);
      if (!reading) return '–';
      // The row's time says that all of it is old.
      const age = readings.every(({ age }) => age) ? undefined : reading.age;
      return (
        <span className="cell" style={toneOf(reading)}>
          <Remarks reading={{ ...reading, age }} /> {valueText(reading.value, props.panel.decimals)}
        </span>
      );
    },
  });
  const timeColumn: TableColumn<Row> = {
    title: 'Time',
    kind: 'number',
    cell([, readings]) {
      const newest = readings.reduce((a, b) => (b.atMs > a.atMs ? b : a));
      if (newest.age) return <Remarks reading={{ ...newest, alarm: undefined }} />;
      return Number.isNaN(newest.atMs) ? '–' : time(newest.atMs);
    },
  };
  return (
    <LastValues {...props} most={MAX_PANEL_DEVICES}>
      {(readings, targets) => (
        <DataTable<Row>
          label="Last values"
          rows={[...groupBy(readings, ({ seriesId }) => seriesId)]}
          keyOf={([seriesId]) => seriesId}
          maxHeight="22rem"
          staysGrid
          columns={[
            ...(readings.some(({ series }) => series)
              ? [{ title: 'Series', cell: ([, [first]]: Row) => <b>{first?.series}</b> }]
              : []),
            ...targets.map(valueColumn),
            timeColumn,
          ]}
        />
      )}
    </LastValues>
  );
}
