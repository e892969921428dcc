import { Button } from '@mantine/core';
import { BellRing } from 'lucide-react';
import { Link } from 'react-router';
import type { AlarmRuleView } from '#core/api';
import { useLive } from '../../api/queries';
import { page } from '../../paths';
import { CREATING } from '../../ui/actions';
import { brief, count } from '../../ui/format';
import { Note, To } from '../../ui/page';
import { ResourcePage } from '../../ui/resource-page';
import { Empty } from '../../ui/states';
import { ConsumerState } from '../../ui/trouble';
import { SeverityBadge } from '../alarms/alarm-parts';
import { useConsumers } from '../overview/live-overview';
import { describeChannels, describeDevices, describeTrigger } from './rule-words';

export default function RulesPage() {
  const rules = useLive('GET /api/alarm-rules');
  const groupOf = useConsumers();
  // The group's warnings are about all the rules of its stream.
  const consumerOf = (rule: AlarmRuleView) => {
    const group = groupOf(rule);
    return group && { ...group, problem: rule.problem, warnings: rule.warnings };
  };
  return (
    <ResourcePage
      title="Alarm rules"
      about="Each watches devices, raises one alarm when something goes wrong, and clears it when all is well again."
      creators={
        <Button component={Link} to={page`/new-alarm-rule`} {...CREATING}>
          New alarm rule
        </Button>
      }
      from={rules}
      empty={
        <Empty icon={BellRing} title="No alarm rules yet">
          A rule can tell you that a freezer has been too warm for ten minutes, or that a sensor has fallen silent.
        </Empty>
      }
      columns={[
        { title: 'Rule', cell: ({ name }) => <To to={page`/alarm-rules/${name}`}>{name}</To> },
        {
          title: 'Raises an alarm when',
          kind: 'prose',
          cell: (rule) => (
            <>
              {brief(describeTrigger(rule))}
              <Note>
                Devices: {brief(describeDevices(rule))} · Tells: {describeChannels(rule)}
              </Note>
            </>
          ),
        },
        { title: 'Severity', cell: ({ severity }) => <SeverityBadge severity={severity} /> },
        {
          title: 'Active alarms',
          kind: 'number',
          cell: ({ name, activeAlarms }) =>
            activeAlarms > 0 ? <To to={page`/alarms?rule=${name}`}>{count(activeAlarms)}</To> : 0,
        },
        { title: 'State', cell: (rule) => <ConsumerState consumer={consumerOf(rule)} /> },
      ]}
    />
  );
}
