import { useNavigate, useParams } from 'react-router';
import type { Answer } from '#core/api';
import { hub } from '../../api/client';
import { useEdit } from '../../api/edit';
import { useLive } from '../../api/queries';
import { useCan } from '../../api/session';
import { page } from '../../paths';
import { DeleteButton } from '../../ui/actions';
import type { Fields } from '../../ui/fields';
import { duration, plural } from '../../ui/format';
import { Needs } from '../../ui/needs';
import { Facts, Page, Panel, To } from '../../ui/page';
import { Loaded, Problem, Warning } from '../../ui/states';
import { idsText } from '../../ui/typed';
import { useView } from '../../ui/view';
import { SeverityBadge } from '../alarms/alarm-parts';
import { comparisonIn } from './conditions';
import { draftOf, NEW_DRAFT, termsOf, type Draft, type RuleTerms } from './draft';
import { RuleEditor } from './rule-editor';
import { describeChannels, describeDevices, describeTrigger } from './rule-words';

type Rule = Answer<'GET /api/alarm-rules/:name'>;

const PARENT: [string, string] = ['Alarm rules', page`/alarm-rules`];

export default function RulePage() {
  const { name } = useParams();
  return name ? <SavedRule name={name} /> : <NewRule />;
}

const nameFrom = (words: string) =>
  words
    .replace(/[^A-Za-z0-9]+/g, '-')
    .replace(/^-|-$/g, '')
    .slice(0, 64);

function NewRule() {
  const [{ device, field }] = useView({ device: '', field: '' });
  const navigate = useNavigate();
  const initial: Draft = {
    ...NEW_DRAFT,
    comparison: { ...NEW_DRAFT.comparison, field },
    ...(device && { coverage: { kind: 'ids', ids: idsText(device) } }),
  };
  const create = async (terms: RuleTerms, fields: Fields) => {
    const { name } = await hub.call('POST /api/alarm-rules', { body: { name: fields.text('name'), ...terms } });
    const drawn = comparisonIn(terms.when)?.field;
    await navigate(device && drawn ? page`/devices/${device}/live?draw=${drawn}` : page`/alarm-rules`);
    return `Created ${name}.`;
  };
  return (
    <Page title="New alarm rule" parent={PARENT}>
      <Needs anyOf={['Manage']}>
        <RuleEditor
          initial={initial}
          proposedName={nameFrom(`${device} ${field}`)}
          deviceId={device || undefined}
          save={create}
        />
      </Needs>
    </Page>
  );
}

function SavedRule({ name }: { name: string }) {
  const answer = useLive('GET /api/alarm-rules/:name', { name });
  const canManage = useCan('Manage');
  const rule = answer.data;
  const about = rule && (
    <>
      It has <To to={page`/alarms?rule=${name}`}>{plural(rule.activeAlarms, 'active alarm')}</To>, and reads under the
      group <To to={page`/groups/${rule.consumerGroup}`}>{rule.consumerGroup}</To>.
    </>
  );
  const deletion = (
    <DeleteButton
      what={name}
      remove={() => hub.call('DELETE /api/alarm-rules/:name', { name })}
      then={page`/alarm-rules`}
    >
      Its active alarms are cleared. They and their history stay in the list.
    </DeleteButton>
  );
  return (
    <Page title={name} parent={PARENT} about={about} actions={rule && canManage && deletion}>
      <Loaded from={answer}>
        {(rule) => (
          <>
            <Problem error={rule.problem ? { message: rule.problem } : null} />
            {rule.warnings.map((warning) => (
              <Warning key={warning}>{warning}</Warning>
            ))}
            {canManage ? <EditRule rule={rule} /> : <RuleFacts rule={rule} />}
          </>
        )}
      </Loaded>
    </Page>
  );
}

function EditRule({ rule }: { rule: Rule }) {
  const { name } = rule;
  const edit = useEdit(rule, {
    read: () => hub.call('GET /api/alarm-rules/:name', { name }),
    termsOf: (view) => termsOf(draftOf(view)),
  });
  const save = async (terms: RuleTerms) => {
    edit.reopen(await hub.call('PUT /api/alarm-rules/:name', { name, ...(await edit.requestFor(terms)) }));
    return `Saved ${name}.`;
  };
  return <RuleEditor key={edit.opened.etag} initial={draftOf(edit.opened)} save={save} />;
}

const RuleFacts = ({ rule }: { rule: Rule }) => (
  <Panel title="Rule">
    <Facts
      of={{
        'Raises an alarm when': describeTrigger(rule),
        ...(rule.clearWhen && { 'Clears when': rule.clearWhen }),
        ...(rule.deadband && { Deadband: rule.deadband }),
        ...(rule.clearSeconds && { 'Clears after': duration(rule.clearSeconds) }),
        Devices: describeDevices(rule),
        Stream: rule.stream,
        ...(rule.deviceField && { 'Field that names the device': rule.deviceField }),
        Severity: <SeverityBadge severity={rule.severity} />,
        Tells: describeChannels(rule),
      }}
    />
  </Panel>
);
