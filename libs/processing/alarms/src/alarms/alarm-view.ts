/** The group of the hub's own troubles, which has no row. */
export const HUB_GROUP = 0;

export const IS_SHELVED = 'coalesce(shelved_until > now(), false)';
export const SEVERITY = `(routing->>'severity')`;

/** Selects an `AlarmView` from `alarms`. */
export const ALARM_COLUMNS = `id, rule, CASE WHEN group_id <> ${HUB_GROUP} THEN subject END AS "deviceId",
  CASE WHEN cleared_at IS NULL THEN 'active' ELSE 'cleared' END AS state, ${SEVERITY} AS severity, message,
  began_at AS "beganAt", raised_at AS "raisedAt", cleared_at AS "clearedAt", cause, limit_value AS "limit", peak,
  acknowledged_at AS "acknowledgedAt", acknowledged_by AS "acknowledgedBy", note,
  CASE WHEN ${IS_SHELVED} THEN shelved_until END AS "shelvedUntil", escalated_at AS "escalatedAt", gateway`;
