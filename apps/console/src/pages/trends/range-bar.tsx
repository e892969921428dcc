import { ActionIcon, Button, Group, NativeSelect } from '@mantine/core';
import { CalendarRange, ChevronLeft, ChevronRight, Undo2, ZoomIn, ZoomOut, type LucideIcon } from 'lucide-react';
import { DialogButton } from '../../ui/actions';
import type { Fields } from '../../ui/fields';
import { time } from '../../ui/format';
import type { Zoom } from '../../ui/time-chart';
import { TimeField } from '../../ui/time-field';
import { useView } from '../../ui/view';
import { instantOf, useZoneName, wallTime } from '../../ui/zone';
import { ALL, fixedPeriodOf, isRange, periodOf, rangeOf, rangeWords, shifted, zoomed, type Period } from './range';

const OFFERED = ['5m', '15m', '1h', '6h', '24h', '7d', '30d', '90d', '1y', ALL];

/** These are the options of a select, with a range that a hub file has added. */
export const rangeOptions = (...more: string[]) =>
  [...new Set([...OFFERED, ...more])].map((value) => ({ value, label: rangeWords(value) }));

export interface RangeChoice {
  /** This is what is shown. */
  readonly range: string;
  /** This is the range to which a zoomed chart goes back. */
  readonly chosen: string;
  readonly choose: (range: string) => void;
  /** Without a period, it goes back. */
  readonly zoomTo: (period?: Period) => void;
}

/** The range lives in the address, so each zoom is a step for Back. */
export function useRangeChoice(usual: string): RangeChoice {
  const [view, change] = useView({ range: usual, zoom: '' });
  const chosen = isRange(view.range) && !fixedPeriodOf(view.range) ? view.range : usual;
  return {
    range: fixedPeriodOf(view.zoom) ? view.zoom : chosen,
    chosen,
    choose: (range) => change({ range, zoom: '' }),
    zoomTo: (period) => change({ zoom: period ? rangeOf(period) : '' }),
  };
}

/** Gives what a chart's mouse and keys do to the period that it shows. */
export const zoomOf = ({ zoomTo }: RangeChoice, shown: Period): Zoom => ({
  to: zoomTo,
  by: (factor, aroundMs) => zoomTo(zoomed(shown, factor, Date.now(), aroundMs)),
});

export function RangeBar({ choice: { range, chosen, choose, zoomTo } }: { choice: RangeChoice }) {
  const zone = useZoneName();
  const fixed = fixedPeriodOf(range);
  const shown = periodOf(range, Date.now());
  const move = (label: string, Icon: LucideIcon, to: (period: Period) => Period) => (
    <ActionIcon
      variant="default"
      size="input-xs"
      aria-label={label}
      title={label}
      onClick={() => zoomTo(to(periodOf(range, Date.now()) ?? { fromMs: 0, toMs: Date.now() }))}
    >
      <Icon size={15} />
    </ActionIcon>
  );
  const timeField = (name: string, label: string, atMs: number | undefined) => (
    <TimeField
      name={name}
      label={label}
      description={`In ${zone}`}
      defaultValue={atMs && wallTime(atMs).replace(' ', 'T').slice(0, 16)}
      required
    />
  );
  const between = async (fields: Fields) => {
    const period = fixedPeriodOf(`${instantOf(fields.raw('from'))}/${instantOf(fields.raw('to'))}`);
    if (!period) throw new Error('The end must come after the start, and both between the years 1000 and 9998.');
    zoomTo(period);
  };
  return (
    <Group gap={6} role="group" aria-label="Time">
      <NativeSelect
        size="xs"
        aria-label="Range"
        maw="100%"
        data={[
          ...(fixed ? [{ value: range, label: `${time(fixed.fromMs)} to ${time(fixed.toMs)}` }] : []),
          ...rangeOptions(chosen),
        ]}
        value={range}
        onChange={({ target }) => choose(target.value)}
      />
      <DialogButton
        label="Between"
        title="Between two times"
        submit="Show"
        look={{ size: 'xs', leftSection: <CalendarRange size={14} /> }}
        act={between}
      >
        {timeField('from', 'From', shown?.fromMs)}
        {timeField('to', 'To', shown?.toMs)}
      </DialogButton>
      {shown && (
        <ActionIcon.Group>
          {move('Earlier', ChevronLeft, (period) => shifted(period, -1))}
          {move('Zoom out', ZoomOut, (period) => zoomed(period, 2, Date.now()))}
          {move('Zoom in', ZoomIn, (period) => zoomed(period, 0.5, Date.now(), fixed ? undefined : period.toMs))}
          {move('Later', ChevronRight, (period) => shifted(period, 1))}
        </ActionIcon.Group>
      )}
      {fixed && (
        <Button variant="light" size="xs" leftSection={<Undo2 size={14} />} onClick={() => zoomTo()}>
          Back to {rangeWords(chosen).toLowerCase()}
        </Button>
      )}
    </Group>
  );
}
