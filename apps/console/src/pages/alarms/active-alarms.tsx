import { useLive } from '../../api/queries';
import { page } from '../../paths';
import { onDemand } from '../../ui/heavy';
import { Panel, To } from '../../ui/page';
import { useSeesAlarms } from './alarm-parts';

const ROWS = 5;

const AlarmTable = onDemand(async () => ({ default: (await import('./alarm-table')).AlarmTable }));

/** Shows the newest active alarms of the hub or of a device, and nothing if there are none. */
export function ActiveAlarms({ deviceId }: { deviceId?: string }) {
  const query = { deviceId, state: 'active', shelved: false, limit: ROWS + 1 };
  const { data: alarms = [] } = useLive('GET /api/alarms', { query }, { enabled: useSeesAlarms() });
  if (alarms.length === 0) return null;
  return (
    <Panel
      title="Active alarms"
      about={alarms.length > ROWS && `These are the newest ${ROWS}.`}
      actions={<To to={deviceId ? page`/devices/${deviceId}/alarms` : page`/alarms`}>All alarms</To>}
    >
      <AlarmTable alarms={alarms.slice(0, ROWS)} hidesDevice={Boolean(deviceId)} />
    </Panel>
  );
}
