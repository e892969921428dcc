// Alarms and their history, as OData gives them to an auditor. A data set's name cannot begin as theirs do.
import type { DataType } from '#core/definitions';
import { castSql, type EntitySet, type RowField } from '#languages/odata';

const field = (name: string, dataType: DataType, sql: string): RowField => ({
  name,
  dataType,
  array: false,
  sql: castSql(`(${sql})`, dataType),
});

const ID: RowField = { name: '_Id', dataType: 'Long', array: false, sql: 'id', isNeverNull: true };
const DEVICE_ID = 'CASE WHEN group_id <> 0 THEN subject END';

export const ALARM_SETS: readonly EntitySet[] = [
  {
    name: '_Alarms',
    from: 'alarms',
    key: [ID],
    fields: [
      ID,
      field('Rule', 'String', 'rule'),
      field('DeviceId', 'String', DEVICE_ID),
      field('Severity', 'String', `routing->>'severity'`),
      field('State', 'String', `CASE WHEN cleared_at IS NULL THEN 'active' ELSE 'cleared' END`),
      field('Message', 'String', 'message'),
      field('BeganAt', 'DateTime', 'began_at'),
      field('RaisedAt', 'DateTime', 'raised_at'),
      field('ClearedAt', 'DateTime', 'cleared_at'),
      field('EndedBecause', 'String', 'ended_because'),
      field('Limit', 'Decimal', 'limit_value'),
      field('Peak', 'Decimal', 'peak'),
      field('Cause', 'String', 'cause'),
      field('AcknowledgedAt', 'DateTime', 'acknowledged_at'),
      field('AcknowledgedBy', 'String', 'acknowledged_by'),
      field('Note', 'String', 'note'),
      field('EscalatedAt', 'DateTime', 'escalated_at'),
    ],
  },
  {
    name: '_AlarmHistory',
    from: `(SELECT alarm_steps.*, rule, ${DEVICE_ID} AS device_id FROM alarm_steps JOIN alarms ON alarms.id = alarm_id) history`,
    key: [ID],
    fields: [
      ID,
      field('AlarmId', 'Long', 'alarm_id'),
      field('Rule', 'String', 'rule'),
      field('DeviceId', 'String', 'device_id'),
      field('At', 'DateTime', 'at'),
      field('What', 'String', 'what'),
      field('By', 'String', 'actor'),
      field('Until', 'DateTime', 'until'),
      field('Note', 'String', 'note'),
    ],
  },
];
