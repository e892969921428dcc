import { Group, Text } from '@mantine/core';
import { useState } from 'react';
import type { BacktestResult, BacktestSeries, Excursion, Wire } from '#core/api';
import { DataTable, Pager } from '../../ui/data-table';
import { Opener } from '../../ui/events';
import { brief, count, plural, time, timeBetween } from '../../ui/format';
import { TimeChart } from '../../ui/heavy';
import { Note } from '../../ui/page';
import { SelectField } from '../../ui/select-field';
import { Warning } from '../../ui/states';
import type { Limit, Span } from '../../ui/time-chart';
import type { Draft } from './draft';
import { AddReadingsToDashboard } from '../dashboards/add-to-dashboard';
import { useLimits } from './twins';

type Result = Wire<BacktestResult>;
type Series = Wire<BacktestSeries>;

const ROWS = 10;

interface Props {
  readonly result: Result;
  /** It is given if the form has changed since, so that the result's alarms no longer hold. */
  readonly changed: Draft | undefined;
  readonly firstDevice: string | undefined;
  /** Tries the rule again, for the readings of a device that the result lacks. */
  readonly fetchChart: (deviceId: string) => void;
}

export function BacktestResults({ result, changed, firstDevice, fetchChart }: Props) {
  const { alarms, alarmCount, events, from, to, warnings } = result;
  const [chosen, choose] = useState(firstDevice);
  const series = result.series.find(({ deviceId }) => deviceId === chosen) ?? result.series[0];
  if (changed) return <Outdated series={series} draft={changed} />;

  const own = alarms.filter(({ deviceId }) => deviceId === series?.deviceId);
  const draw = (deviceId: string) =>
    result.series.some((each) => each.deviceId === deviceId) ? choose(deviceId) : fetchChart(deviceId);
  return (
    <>
      <div role="status">
        <Text fw={600}>It would have raised {alarmCount === 0 ? 'no alarm' : plural(alarmCount, 'alarm')}.</Text>
        <Note>
          It read {plural(events, 'event')}, from {time(from)} to {time(to)}.
        </Note>
      </div>
      {warnings.map((warning) => (
        <Warning key={warning}>{warning}</Warning>
      ))}
      {series && (
        <>
          <Group gap="xs" justify="space-between" align="flex-end">
            <SelectField
              label="Readings of"
              data={result.series.map(({ deviceId }) => deviceId)}
              value={series.deviceId}
              onChange={choose}
            />
            <Note>
              {own.length === 0 ? 'It has no alarm.' : `The shading marks its ${plural(own.length, 'alarm')}.`}
            </Note>
            <AddReadingsToDashboard deviceId={series.deviceId} names={[series.field]} />
          </Group>
          <SeriesChart
            series={series}
            limits={series.limits.map((value) => ({ label: 'Limit', value }))}
            spans={own.map(({ raisedAt, clearedAt }) => ({
              fromMs: Date.parse(raisedAt),
              toMs: Date.parse(clearedAt ?? to),
            }))}
          />
        </>
      )}
      {alarmCount > 0 && <Excursions result={result} onDraw={series && draw} />}
    </>
  );
}

/** The readings stay while the limit is moved on them. */
function Outdated({ series, draft: { kind, comparison } }: { series: Series | undefined; draft: Draft }) {
  const isDrawn = series && kind === 'limit' && comparison.field === series.field;
  const { limits } = useLimits(isDrawn ? [{ label: 'Limit', comparison, deviceIds: [series.deviceId] }] : []);
  return (
    <>
      <Text size="sm">You have changed something since the last try. Try it again to see the alarms.</Text>
      {isDrawn && <SeriesChart series={series} limits={limits} />}
    </>
  );
}

function SeriesChart({ series, ...overlay }: { series: Series; limits: Limit[]; spans?: Span[] }) {
  const { deviceId, field, points } = series;
  if (points.length === 0) return <Note>It has no readings of {field} in this time.</Note>;
  const isSpread = points.some(([, lowest, highest]) => lowest !== highest);
  return (
    <TimeChart
      label={`Chart of ${field} of ${deviceId}`}
      names={isSpread ? [`Highest ${field}`, `Lowest ${field}`] : [field]}
      points={points.map(([atMs, lowest, highest]) => ({ atMs, values: [highest, lowest] }))}
      {...overlay}
    />
  );
}

function Excursions({ result, onDraw }: { result: Result; onDraw: ((deviceId: string) => void) | undefined }) {
  const { alarms, alarmCount } = result;
  const [start, setStart] = useState(0);
  const end = Math.min(alarms.length, start + ROWS);
  const deviceOf = ({ deviceId }: Wire<Excursion>) =>
    onDraw && deviceId ? <Opener onClick={() => onDraw(deviceId)}>{deviceId}</Opener> : deviceId;
  return (
    <>
      <DataTable
        label="Alarms that it would have raised"
        rows={alarms.slice(start, end)}
        keyOf={(_, index) => start + index}
        columns={[
          { title: 'Device', cell: deviceOf },
          { title: 'Raised', cell: ({ raisedAt }) => time(raisedAt) },
          {
            title: 'Cleared after',
            cell: ({ raisedAt, clearedAt }) => (clearedAt ? timeBetween(raisedAt, clearedAt) : 'Still active'),
          },
          alarms.some(({ peak }) => peak !== null)
            ? { title: 'Peak', kind: 'number', cell: ({ peak }) => brief(peak) }
            : { title: 'Alarm', kind: 'prose', cell: ({ message }) => brief(message) },
        ]}
      />
      {alarmCount > ROWS && (
        <Pager back={start > 0 && (() => setStart(start - ROWS))} next={end < alarms.length && (() => setStart(end))}>
          {count(start + 1)} to {count(end)} of {alarmCount > alarms.length && 'the first '}
          {count(alarms.length)}
        </Pager>
      )}
    </>
  );
}
