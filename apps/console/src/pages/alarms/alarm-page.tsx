import { Group } from '@mantine/core';
import type { AlarmDetails, Wire } from '#core/api';
import { useGet, useLive } from '../../api/queries';
import { useCan } from '../../api/session';
import { page, useParameter } from '../../paths';
import { DataTable } from '../../ui/data-table';
import { brief, capital, time, timeBetween } from '../../ui/format';
import { Facts, Page, Panel, To } from '../../ui/page';
import { Loaded, Warning } from '../../ui/states';
import { AlarmAnswers } from './alarm-answers';
import { AlarmState, ruleOf, SeverityBadge, useAnswersAlarms, type Alarm } from './alarm-parts';

export default function AlarmPage() {
  const id = useParameter('id');
  const details = useLive('GET /api/alarms/:id', { id });
  const canAnswer = useAnswersAlarms();
  const alarm = details.data;
  const about = alarm && (
    <Group gap="xs">
      <SeverityBadge severity={alarm.severity} />
      <AlarmState alarm={alarm} />
    </Group>
  );
  return (
    <Page
      title={alarm ? `${alarm.deviceId ?? 'The hub'}: ${brief(alarm.message)}` : `Alarm ${id}`}
      parent={['Alarms', page`/alarms`]}
      about={about}
      actions={alarm && canAnswer && <AlarmAnswers alarm={alarm} />}
    >
      <Loaded from={details}>{(alarm) => <Details alarm={alarm} />}</Loaded>
    </Page>
  );
}

/** A job or a processor may have raised it, or a rule that is deleted. */
function RuleLink({ alarm }: { alarm: Alarm }) {
  const { data: rules } = useGet('GET /api/alarm-rules', {}, { enabled: useCan('Manage', 'ReadAll') });
  const isRule = rules?.some(({ name }) => name === alarm.rule);
  return isRule ? <To to={page`/alarm-rules/${alarm.rule}`}>{alarm.rule}</To> : ruleOf(alarm);
}

function Details({ alarm }: { alarm: Wire<AlarmDetails> }) {
  const { deviceId, gateway, beganAt, raisedAt, clearedAt, shelvedUntil, limit, peak, cause, history } = alarm;
  const values = Object.entries(cause).map(([name, value]) => [name, brief(value) || null] as const);
  return (
    <>
      {gateway && (
        <Warning>
          It fell silent together with all devices behind the gateway <To to={page`/devices/${gateway}`}>{gateway}</To>.
        </Warning>
      )}
      <Panel>
        <Facts
          of={{
            ...(deviceId && { Device: <To to={page`/devices/${deviceId}`}>{deviceId}</To> }),
            Rule: <RuleLink alarm={alarm} />,
            ...(limit !== null && { Limit: brief(limit) }),
            ...(peak !== null && { Peak: brief(peak) }),
            Began: time(beganAt),
            Raised: time(raisedAt),
            Cleared: clearedAt && time(clearedAt),
            [clearedAt ? 'Lasted' : 'So far']: timeBetween(beganAt, clearedAt ?? Date.now()),
            ...(shelvedUntil && { 'Shelved until': time(shelvedUntil) }),
          }}
        />
      </Panel>
      {values.length > 0 && (
        <Panel title="Cause" about="These were the values when it began.">
          <Facts of={Object.fromEntries(values)} />
        </Panel>
      )}
      <Panel title="History">
        <div className="lines">
          <DataTable
            label="History"
            rows={history}
            keyOf={(_, index) => index}
            columns={[
              { title: 'Time', cell: ({ at }) => time(at) },
              {
                title: 'What',
                cell: ({ what, by, until }) =>
                  [capital(what), by && `by ${by}`, until && `until ${time(until)}`].filter(Boolean).join(' '),
              },
              { title: 'Note', kind: 'prose', cell: ({ note }) => note },
            ]}
          />
        </div>
      </Panel>
    </>
  );
}
