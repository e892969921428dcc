import { useLive } from '../../api/queries';
import { page } from '../../paths';
import { brief } from '../../ui/format';
import { onDemand } from '../../ui/heavy';
import { Panel, To } from '../../ui/page';
import { SeverityBadge, useSeesAlarms } from './alarm-parts';

const ROWS = 5;

const AlarmTable = onDemand(async () => ({ default: (await import('./alarm-table')).AlarmTable }));

function useActiveAlarms(limit: number, deviceId?: string) {
  const query = { deviceId, state: 'active', shelved: false, limit };
  return useLive('GET /api/alarms', { query }, { enabled: useSeesAlarms() }).data ?? [];
}

/** Shows the newest active alarms, and nothing if there are none. */
export function ActiveAlarms() {
  const alarms = useActiveAlarms(ROWS + 1);
  if (alarms.length === 0) return null;
  return (
    <Panel
      title="Active alarms"
      about={alarms.length > ROWS && `These are the newest ${ROWS}.`}
      actions={<To to={page`/alarms`}>All alarms</To>}
    >
      <AlarmTable alarms={alarms.slice(0, ROWS)} />
    </Panel>
  );
}

/** It fits into the line under a device's name, so that the controls below stay in place when an alarm comes. */
export function NewestAlarm({ deviceId }: { deviceId: string }) {
  const [newest, another] = useActiveAlarms(2, deviceId);
  if (!newest) return null;
  return (
    <span>
      <SeverityBadge severity={newest.severity} /> <To to={page`/alarms/${`${newest.id}`}`}>{brief(newest.message)}</To>{' '}
      {another && <To to={page`/devices/${deviceId}/alarms?show=active`}>More are active.</To>}
    </span>
  );
}
