// Values, gauges and tables show each series' last value, with its age and its alarm.
import { useQuery } from '@tanstack/react-query';
import { Bell, Clock, Gauge } from 'lucide-react';
import type { ReactNode } from 'react';
import { DAY_MS } from '#core/base';
import { isNumeric } from '../../../api/json';
import { useLive } from '../../../api/queries';
import { brief, figure, timeBetween } from '../../../ui/format';
import { Note, toned } from '../../../ui/page';
import { Empty, Loaded } from '../../../ui/states';
import { SEVERITY_TONES, useSeesAlarms, type Alarm } from '../../alarms/alarm-parts';
import type { Row } from '../../data-sets/odata';
import { identityOf, lineOf, type Line } from '../../trends/line';
import { instantMsOf, numberOf, rowsOf, targetsOf, timed, type Subject } from '../../trends/load';
import { deviceIdsOf, isAlarmOf } from '../../trends/overlay';
import {
  lastFilledQuestion,
  lastRowsQuestion,
  MAX_LISTED_LINES,
  recentRowsQuestion,
  seriesQuestion,
} from '../../trends/questions';
import { refreshMsOf } from '../../trends/steps';
import { isToldByLastRows, type Target } from '../../trends/target';
import { subjectOf, type PanelProps } from '../dashboard';

interface Last extends Line {
  readonly value: unknown;
  readonly atMs: number;
}

export interface Reading extends Last {
  /** It is there if the value is stale, and says how old it is. */
  readonly age: string | undefined;
  readonly alarm: Alarm | undefined;
}

async function lastRowsOf(target: Target, most: number, signal: AbortSignal): Promise<Row[]> {
  if (!target.hasHistory || isToldByLastRows(target)) return rowsOf(target, lastRowsQuestion(target, most), signal);
  const nowMs = Date.now();
  const silent = await rowsOf(target, seriesQuestion(target, MAX_LISTED_LINES, nowMs - DAY_MS), signal);
  return rowsOf(target, recentRowsQuestion(target, most, silent, nowMs), signal);
}

async function lastOf(target: Target, most: number, signal: AbortSignal): Promise<Last[]> {
  const { value, time } = target;
  const rows = await lastRowsOf(target, most, signal);
  const lacking = rows.filter((row) => row[value.name] === null);
  const filled: Row[] = [];
  while (lacking.length > 0)
    filled.push(
      ...(await rowsOf(target, lastFilledQuestion(target, lacking.splice(0, MAX_LISTED_LINES), Date.now()), signal)),
    );
  const fillers = new Map(filled.map((row) => [identityOf(target, row), row]));
  return rows.map((last) => {
    const row = fillers.get(identityOf(target, last)) ?? last;
    return { ...lineOf(target, row), value: row[value.name], atMs: instantMsOf(row[time.name]) };
  });
}

async function load(subject: Subject, most: number, signal: AbortSignal) {
  const targets = await targetsOf(subject);
  const lists = await Promise.all(targets.map((target) => lastOf(target, most + 1, signal)));
  return {
    targets,
    lasts: lists.flatMap((list) => list.slice(0, most)),
    hasMore: lists.some(({ length }) => length > most),
  };
}

type Props = PanelProps<'value' | 'gauge' | 'table'> & {
  /** It shows this many series of each field. */
  readonly most: number;
  readonly children: (readings: readonly Reading[], targets: readonly Target[]) => ReactNode;
};

export function LastValues({ panel, devices, staleSeconds, most, children }: Props) {
  const subject = subjectOf(panel, devices);
  const answer = useQuery({
    queryKey: ['get', 'last values', subject, most],
    queryFn: ({ signal }) => timed(() => load(subject, most, signal)),
    refetchInterval: ({ state }) => refreshMsOf({ stepMs: 0, tookMs: state.data?.tookMs ?? 0 }),
    structuralSharing: false,
  });
  const deviceId = deviceIdsOf(answer.data?.lasts ?? []);
  const enabled = useSeesAlarms() && deviceId.length > 0;
  const { data: alarms = [] } = useLive('GET /api/alarms', { query: { deviceId, state: 'active' } }, { enabled });
  // While the hub does not answer, the values go on ageing.
  const nowMs = Math.max(answer.dataUpdatedAt, answer.errorUpdatedAt);
  const readingOf = (last: Last): Reading => ({
    ...last,
    age: nowMs - last.atMs > 1000 * (panel.staleSeconds ?? staleSeconds) ? timeBetween(last.atMs, nowMs) : undefined,
    alarm: alarms.find((alarm) => isAlarmOf(last, alarm)),
  });
  return (
    <Loaded from={answer}>
      {({ targets, lasts, hasMore }) => (
        <>
          {lasts.length > 0 ? children(lasts.map(readingOf), targets) : <Empty icon={Gauge} title="No readings yet" />}
          {hasMore && <Note>These are the first {most} series. Choose devices or a filter to see others.</Note>}
        </>
      )}
    </Loaded>
  );
}

export const valueText = (value: unknown, decimals: number | undefined): string =>
  isNumeric(value) ? figure(numberOf(value), decimals) : brief(value, 60) || '–';

export const toneOf = ({ alarm, age }: Reading) =>
  toned(alarm ? SEVERITY_TONES[alarm.severity] : age ? 'idle' : undefined);

/** Says in words what the colour of a value means. */
export const Remarks = ({ reading: { alarm, age } }: { reading: Reading }) => (
  <small className="remarks">
    {alarm && (
      <span title={alarm.message}>
        <Bell size="1em" fill="currentColor" /> Alarm
      </span>
    )}
    {age && (
      <span>
        <Clock size="1em" /> {age} old
      </span>
    )}
  </small>
);
