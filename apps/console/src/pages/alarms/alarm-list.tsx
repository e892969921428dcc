import { BellOff } from 'lucide-react';
import { useLive } from '../../api/queries';
import { Pager, useSelection } from '../../ui/data-table';
import { Panel } from '../../ui/page';
import { Empty, Loaded } from '../../ui/states';
import { useCursors } from '../../ui/view';
import { BulkAnswers } from './alarm-answers';
import { AlarmFilters, useAlarmFilter } from './alarm-filters';
import { useAnswersAlarms } from './alarm-parts';
import { AlarmTable } from './alarm-table';

const ROWS = 50;

const NONE: Partial<Record<string, [title: string, words?: string]>> = {
  active: ['No active alarms', 'Those that have cleared unseen are under "Not acknowledged".'],
  all: ['No alarms yet', 'Alarm rules raise them, and so do troubles of the hub itself.'],
};

export function AlarmList({ deviceId }: { deviceId?: string }) {
  const { view, query, isNarrowed } = useAlarmFilter(deviceId);
  const { cursor, back, onTo } = useCursors();
  const selection = useSelection(view);
  const canAnswer = useAnswersAlarms();
  const alarms = useLive(
    'GET /api/alarms',
    { query: { ...query, limit: ROWS + 1, before: cursor } },
    { keepsLast: true },
  );
  const [title, words] = cursor ? ['No more on this page'] : (!isNarrowed && NONE[view.show]) || ['No alarm matches'];
  const empty = (
    <Empty icon={BellOff} title={title}>
      {view.rule || view.device ? 'A rule or a device is found by its whole name.' : words}
    </Empty>
  );
  return (
    <Panel>
      <AlarmFilters deviceId={deviceId} />
      <Loaded from={alarms}>
        {(all) => (
          <>
            {canAnswer && (
              <BulkAnswers
                {...selection}
                filter={query}
                newestId={cursor || alarms.isPlaceholderData ? undefined : all[0]?.id}
              />
            )}
            <AlarmTable
              alarms={all.slice(0, ROWS)}
              hidesDevice={Boolean(deviceId)}
              selection={canAnswer ? selection : undefined}
              empty={empty}
            />
            <Pager back={back} next={onTo(all.length > ROWS ? all[ROWS - 1]?.id : undefined)} />
          </>
        )}
      </Loaded>
    </Panel>
  );
}
