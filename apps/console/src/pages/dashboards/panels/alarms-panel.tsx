import { useQuery } from '@tanstack/react-query';
import { BellOff } from 'lucide-react';
import { hub } from '../../../api/client';
import { LIVE_MS } from '../../../api/queries';
import { page } from '../../../paths';
import { brief, time } from '../../../ui/format';
import { Note, To } from '../../../ui/page';
import { Empty, Loaded } from '../../../ui/states';
import { AlarmState, SeverityBadge, useAnswersAlarms } from '../../alarms/alarm-parts';
import { Acknowledge } from '../../alarms/alarm-table';
import { periodOf } from '../../trends/range';
import { devicesOf } from '../../trends/target';
import type { PanelProps } from '../dashboard';

const ROWS = 20;

/** Active alarms come first, whatever the range is, and then those that were cleared in it. */
async function load(deviceId: readonly string[] | undefined, range: string, signal: AbortSignal) {
  if (deviceId?.length === 0) return [];
  const period = periodOf(range, Date.now());
  const [since, until] = period ? [period.fromMs, period.toMs].map((ms) => new Date(ms).toISOString()) : [];
  const lists = [{ state: 'active' }, { state: 'cleared', since, until }].map((filter) =>
    hub.call('GET /api/alarms', { query: { ...filter, deviceId, limit: ROWS + 1 }, signal }),
  );
  // One that clears between the two answers is in both.
  return [...new Map((await Promise.all(lists)).flat().map((alarm) => [alarm.id, alarm])).values()];
}

export function AlarmsPanel({ panel, devices, choice: { range } }: PanelProps<'alarms'>) {
  const ids = devicesOf(panel.devices, devices);
  const canAnswer = useAnswersAlarms();
  const alarms = useQuery({
    queryKey: ['get', 'alarm panel', ids, range],
    queryFn: ({ signal }) => load(ids, range, signal),
    refetchInterval: LIVE_MS,
  });
  return (
    <Loaded from={alarms}>
      {(all) =>
        all.length === 0 ? (
          <Empty icon={BellOff} title="No alarms in this time" />
        ) : (
          <>
            <ul className="alarm-lines scroller">
              {all.slice(0, ROWS).map((alarm) => (
                <li key={alarm.id}>
                  <div>
                    <To to={page`/alarms/${`${alarm.id}`}`}>{brief(alarm.message)}</To>
                    <small>
                      <SeverityBadge severity={alarm.severity} />
                      <AlarmState alarm={alarm} />
                      <b>{alarm.deviceId}</b>
                      {time(alarm.raisedAt)}
                    </small>
                  </div>
                  {canAnswer && alarm.state === 'active' && <Acknowledge alarm={alarm} />}
                </li>
              ))}
            </ul>
            {all.length > ROWS && (
              <Note>
                These are the first {ROWS}. <To to={page`/alarms`}>See all alarms</To>
              </Note>
            )}
          </>
        )
      }
    </Loaded>
  );
}
