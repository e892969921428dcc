import type { ReactNode } from 'react';
import { hub } from '../../api/client';
import { page } from '../../paths';
import { ActionButton } from '../../ui/action-button';
import { IN_A_ROW } from '../../ui/actions';
import { DataTable, type Selection, type TableColumn } from '../../ui/data-table';
import { brief, time } from '../../ui/format';
import { To } from '../../ui/page';
import { AlarmState, ruleOf, SeverityBadge, useAnswersAlarms, type Alarm } from './alarm-parts';

interface Props {
  readonly alarms: readonly Alarm[];
  readonly hidesDevice?: boolean;
  readonly selection?: Selection;
  readonly empty?: ReactNode;
}

export function Acknowledge({ alarm: { id, deviceId, message, acknowledgedAt } }: { alarm: Alarm }) {
  const act = async () => {
    await hub.call('POST /api/alarms/:id/acknowledge', { id, body: {} });
    // A new alarm may have moved the rows under the finger.
    return `Acknowledged: ${brief(deviceId ?? message)}`;
  };
  return (
    !acknowledgedAt && (
      <ActionButton {...IN_A_ROW} act={act}>
        Acknowledge
      </ActionButton>
    )
  );
}

export function AlarmTable({ alarms, hidesDevice, ...table }: Props) {
  const columns: (TableColumn<Alarm> | false)[] = [
    { title: 'Severity', cell: ({ severity }) => <SeverityBadge severity={severity} /> },
    !hidesDevice && { title: 'Device', cell: ({ deviceId }) => <b>{deviceId}</b> },
    {
      title: 'Alarm',
      kind: 'prose',
      cell: ({ id, message }) => <To to={page`/alarms/${`${id}`}`}>{brief(message)}</To>,
    },
    { title: 'Rule', cell: ruleOf },
    { title: 'Raised', cell: ({ raisedAt }) => time(raisedAt) },
    { title: 'State', cell: (alarm) => <AlarmState alarm={alarm} /> },
    useAnswersAlarms() && { title: 'Actions', kind: 'actions', cell: (alarm) => <Acknowledge alarm={alarm} /> },
  ];
  return (
    <div className="lines">
      <DataTable
        label="Alarms"
        rows={alarms}
        keyOf={({ id }) => id}
        columns={columns.filter((column) => column !== false)}
        {...table}
      />
    </div>
  );
}
