// Every page shows an alarm's severity, state and rule in the same way.
import { HUB_RULE, type AlarmView, type Permission, type Severity, type Wire } from '#core/api';
import { useCan } from '../../api/session';
import { capital } from '../../ui/format';
import { Status, toned, type Tone } from '../../ui/page';

export type Alarm = Wire<AlarmView>;

export const SEVERITY_TONES: Record<Severity, Tone> = {
  critical: 'bad',
  major: 'bad',
  minor: 'warning',
  warning: 'warning',
};

/** These are the options of a select, the gravest first. */
export const SEVERITIES = Object.keys(SEVERITY_TONES).map((value) => ({ value, label: capital(value) }));

export const ALARM_READERS: Permission[] = ['DataRead', 'ServiceConnect', 'Manage'];

export const useSeesAlarms = (): boolean => useCan(...ALARM_READERS, 'ReadAll');

export const useAnswersAlarms = (): boolean => useCan('ServiceConnect', 'Manage');

export const SeverityBadge = ({ severity }: { severity: Severity }) => (
  <span className={`severity ${severity}`} style={toned(SEVERITY_TONES[severity])}>
    {capital(severity)}
  </span>
);

function stateOf({ state, shelvedUntil, acknowledgedAt }: Alarm): [Tone, string] {
  if (state === 'cleared') return acknowledgedAt ? ['idle', 'Cleared, acknowledged'] : ['good', 'Cleared'];
  if (shelvedUntil) return ['idle', 'Shelved'];
  return acknowledgedAt ? ['warning', 'Active, acknowledged'] : ['bad', 'Active'];
}

export function AlarmState({ alarm }: { alarm: Alarm }) {
  const [tone, words] = stateOf(alarm);
  return <Status tone={tone}>{words}</Status>;
}

export const ruleOf = ({ rule }: Alarm): string => (rule === HUB_RULE ? 'The hub' : rule);
