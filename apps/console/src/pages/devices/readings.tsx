import { ChartLine } from 'lucide-react';
import type { EventView } from '#core/events';
import { isNumeric, leavesOf } from '../../api/json';
import { useTail } from '../../api/tail';
import { TimeChart } from '../../ui/heavy';
import { Empty } from '../../ui/states';
import type { Limit, Mark } from '../../ui/time-chart';

export const MINUTES = 5;

export const useDeviceTail = (deviceId: string) =>
  useTail({ stream: 'telemetry', deviceId, seconds: MINUTES * 60, kept: 1500 });

export const numbersOf = ({ body }: Pick<EventView, 'body'>) =>
  new Map(
    leavesOf(body).flatMap(([name, value]) =>
      isNumeric(value) ? [[name || 'value', Number(value.toString())] as const] : [],
    ),
  );

export const readingsOf = (events: readonly EventView[] = []) =>
  events
    .map((event) => ({ atMs: Date.parse(event.enqueuedTime), numbers: numbersOf(event) }))
    .filter(({ numbers }) => numbers.size > 0);

interface Props {
  readonly readings: ReturnType<typeof readingsOf>;
  readonly names: readonly string[];
  readonly limits: readonly Limit[];
  readonly marks?: readonly Mark[];
}

export function ReadingsChart({ readings, names, ...overlay }: Props) {
  if (readings.length === 0)
    return (
      <Empty icon={ChartLine} title="No numbers to draw yet">
        Numeric fields of its JSON events show here as they come.
      </Empty>
    );
  return (
    <TimeChart
      label={`Chart of ${names.join(', ')}`}
      names={names}
      points={readings.map(({ atMs, numbers }) => ({ atMs, values: names.map((name) => numbers.get(name) ?? null) }))}
      {...overlay}
    />
  );
}
