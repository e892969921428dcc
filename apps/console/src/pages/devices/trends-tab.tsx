import { useQuery } from '@tanstack/react-query';
import { ChartLine } from 'lucide-react';
import type { DashboardPanel } from '#core/api';
import { Note, Panel } from '../../ui/page';
import { Empty, Loaded } from '../../ui/states';
import { AddToDashboard } from '../dashboards/add-to-dashboard';
import { PanelCard } from '../dashboards/panel-card';
import { isNumberField } from '../data-sets/odata';
import { dataSetsNow, rowsOf, targetsOf } from '../trends/load';
import { daysQuestion } from '../trends/questions';
import { RangeBar, useRangeChoice } from '../trends/range-bar';
import { deviceColumnOf, isCounter, isFedBy, readingFieldsOf, type DataSet } from '../trends/target';

const MAX_PANELS = 12;
const SETS_EVERY_MS = 30_000;

async function setsWithRowsOf(deviceId: string, signal: AbortSignal): Promise<DataSet[]> {
  const sets = await dataSetsNow();
  const found = sets.map(async (set) => {
    const { dataSet } = set.status;
    // Without a feed or such a series, only a read of all its rows could tell.
    if (!dataSet || !(isFedBy(deviceId, set) || dataSet.series.includes(deviceColumnOf(set)))) return [];
    const [target] = await targetsOf({ sources: [{ field: `${set.name}.${dataSet.time}` }], devices: [deviceId] });
    if (!target) return [];
    if (target.seriesOfDevices) return target.seriesOfDevices.length > 0 ? [set] : [];
    // Its summaries may have outlived its rows.
    return (await rowsOf(target, { ...daysQuestion(target), $top: 1 }, signal)).map(() => set);
  });
  return (await Promise.all(found)).flat();
}

/** Each number has a trend of its own, since their units differ. The truth values share a timeline. */
function panelsOf(set: DataSet, deviceId: string, isNamed: boolean): DashboardPanel[] {
  const fields = readingFieldsOf(set);
  const numbers = fields.filter(isNumberField).map(({ name }) => name);
  const readings = numbers.filter((name) => !isCounter(name));
  const truths = fields.filter(({ dataType }) => dataType === 'Boolean').map(({ name }) => `${set.name}.${name}`);
  const frame = (title: string) => ({ title: isNamed ? `${title} in ${set.name}` : title, devices: [deviceId] });
  return [
    ...(readings.length > 0 ? readings : numbers).map((name) => ({
      type: 'trend' as const,
      of: `${set.name}.${name}`,
      ...frame(name),
    })),
    ...(truths.length > 0 ? [{ type: 'timeline' as const, of: truths.slice(0, MAX_PANELS), ...frame('States') }] : []),
  ];
}

/** Shows a device's past, from every data set that has rows of it. */
export function TrendsTab({ deviceId }: { deviceId: string }) {
  const choice = useRangeChoice('7d');
  const sets = useQuery({
    queryKey: ['get', 'data sets of', deviceId],
    queryFn: ({ signal }) => setsWithRowsOf(deviceId, signal),
    refetchInterval: SETS_EVERY_MS,
  });
  return (
    <Loaded from={sets}>
      {(all) => {
        const panels = all.flatMap((set) => panelsOf(set, deviceId, all.length > 1));
        if (panels.length === 0)
          return (
            <Panel>
              <Empty icon={ChartLine} title="No data set has readings of this device">
                “Fill a data set” keeps them, beginning with those that the hub still has.
              </Empty>
            </Panel>
          );
        return (
          <>
            <RangeBar choice={choice} />
            <div className={panels.length === 1 ? 'board tall' : 'board'}>
              {panels.slice(0, MAX_PANELS).map((panel) => (
                <PanelCard
                  key={panel.title}
                  panel={{ ...panel, width: panels.length > 3 ? 'half' : 'full' }}
                  choice={choice}
                  devices={undefined}
                  staleSeconds={Infinity}
                  actions={<AddToDashboard panel={panel} range={choice.chosen} />}
                />
              ))}
            </div>
            {panels.length > MAX_PANELS && (
              <Note>These are its first {MAX_PANELS} fields. Its data sets chart the others.</Note>
            )}
          </>
        );
      }}
    </Loaded>
  );
}
