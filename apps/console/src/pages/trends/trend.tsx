import { ChartLine } from 'lucide-react';
import { useState } from 'react';
import { useNavigate } from 'react-router';
import { groupBy } from '#core/base';
import { page } from '../../paths';
import { bodyOf, brief, duration, time } from '../../ui/format';
import { TimeChart } from '../../ui/heavy';
import { Note } from '../../ui/page';
import { Empty, Loaded } from '../../ui/states';
import type { ChartProps, Mark, Spread } from '../../ui/time-chart';
import { CommandDrawer } from '../devices/command-drawer';
import { gapsIn } from './gaps';
import { loadPast, MAX_LINES, numberOf, usePast, type Past, type Subject } from './load';
import { useHappenings, useLineLimits } from './overlay';
import { ALL } from './range';
import { zoomOf, type RangeChoice } from './range-bar';

interface Props extends Pick<ChartProps, 'label' | 'unit' | 'min' | 'max'> {
  readonly subject: Subject;
  readonly choice: RangeChoice;
}

/** Draws any range of some data sets' numbers. Data sets, devices and dashboards all show their past with it. */
export function Trend({ subject, choice, ...chart }: Props) {
  const past = usePast('trend', subject, choice.range, (signal) => loadPast(subject, choice.range, {}, signal));
  return (
    <Loaded from={past}>
      {(data) =>
        data.lines.some(({ bins }) => bins.length > 0) ? (
          <Drawn {...chart} past={data} choice={choice} range={past.isPlaceholderData ? '' : choice.range} />
        ) : (
          <NoReadings range={choice.range} />
        )
      }
    </Loaded>
  );
}

export const NoReadings = ({ range }: { range: string }) => (
  <Empty icon={ChartLine} title={range === ALL ? 'No readings to draw' : 'No readings in this time'} />
);

export function spreadsOf(bins: Past['lines'][number]['bins'], stepMs: number): (Spread & { atMs: number })[] {
  const gaps = gapsIn(bins, stepMs);
  return bins.map(({ atMs, row }, index) => ({
    atMs,
    mean: numberOf(row._Mean),
    low: numberOf(row._Low),
    high: numberOf(row._High),
    last: numberOf(row._Last ?? row._Mean),
    isAfterGap: gaps[index] ?? false,
  }));
}

export const MORE_LINES = `These are the first ${MAX_LINES} lines. Choose devices or a filter to see others.`;

function Drawn({ past, choice, range, ...chart }: Omit<Props, 'subject'> & { past: Past; range: string }) {
  const { period, stepMs, hasMoreLines } = past;
  const lines = past.lines.filter(({ bins }) => bins.length > 0);
  const { limits, note } = useLineLimits(lines);
  const { alarms, commands, isCut, hasFailed, isOfOne } = useHappenings(past, range);
  const [openId, open] = useState<string>();
  const navigate = useNavigate();

  const cells = lines.flatMap(({ bins }, line) => spreadsOf(bins, stepMs).map((spread) => ({ line, spread })));
  const points = [...groupBy(cells, ({ spread }) => spread.atMs)].map(([atMs, own]) => ({
    atMs,
    values: lines.map((_, line) => own.find((cell) => cell.line === line)?.spread ?? null),
  }));
  const whose = (deviceId: string | null) => (isOfOne ? '' : `${deviceId}: `);
  const marks: Mark[] = [
    ...alarms.map(({ id, deviceId, message, raisedAt }) => ({
      key: `alarm ${id}`,
      isAlarm: true,
      atMs: Math.max(period.fromMs, Date.parse(raisedAt)),
      label: `${whose(deviceId)}Alarm at ${time(raisedAt)}: ${brief(message)}`,
      onClick: () => void navigate(page`/alarms/${`${id}`}`),
    })),
    ...commands.map(({ id, command }) => ({
      key: `${id} ${command.messageId}`,
      atMs: Date.parse(command.createdAt),
      label: `${whose(id)}Command ${brief(bodyOf(command))} at ${time(command.createdAt)}`,
      onClick: () => open(`${id} ${command.messageId}`),
    })),
  ];
  const isOnRight = ({ target }: (typeof lines)[number]) => target.source.axis === 'right';
  const isSpread = cells.some(({ spread }) => spread.low !== spread.high);
  const notes = [
    isSpread && `Each point is the mean of ${duration(stepMs / 1000)}, in a band from lowest to highest.`,
    hasMoreLines && MORE_LINES,
    isCut && 'Only the latest alarms and commands are marked. Zoom in to see earlier ones.',
    note,
    hasFailed && 'Its alarms and commands could not be read.',
  ].filter(Boolean);
  return (
    <>
      <TimeChart
        {...chart}
        names={lines.map(({ name }) => name)}
        points={points}
        period={period}
        isByDate={lines.every(({ target }) => target.time.dataType === 'Date')}
        onRight={lines.map(isOnRight)}
        limits={limits.map((limit) => ({
          ...limit,
          isOnRight: lines.some((line) => isOnRight(line) && line.target.watched.field === limit.field),
        }))}
        spans={alarms.map(({ beganAt, clearedAt }) => ({
          fromMs: Date.parse(beganAt),
          toMs: clearedAt ? Date.parse(clearedAt) : period.toMs,
        }))}
        marks={marks}
        zoom={zoomOf(choice, period)}
      />
      {notes.length > 0 && <Note>{notes.join(' ')}</Note>}
      <CommandDrawer
        command={commands.find(({ id, command }) => `${id} ${command.messageId}` === openId)?.command}
        onClose={() => open(undefined)}
      />
    </>
  );
}
