import { TextInput } from '@mantine/core';
import { Cpu } from 'lucide-react';
import { useNavigate } from 'react-router';
import { hub } from '../../api/client';
import { useStreamNames } from '../../api/hub';
import { useGet } from '../../api/queries';
import { page } from '../../paths';
import { CREATING, DialogButton } from '../../ui/actions';
import { CodeField } from '../../ui/code-field';
import type { Fields } from '../../ui/fields';
import { count } from '../../ui/format';
import { To } from '../../ui/page';
import { ResourcePage } from '../../ui/resource-page';
import { SelectField } from '../../ui/select-field';
import { StartField, startOf } from '../../ui/start-field';
import { Empty } from '../../ui/states';
import { ConsumerState } from '../../ui/trouble';
import { useConsumers } from '../overview/live-overview';
import { describeRule, RuleFields, ruleOf } from './rule-fields';

export default function ProcessorsPage() {
  const processors = useGet('GET /api/processors');
  const liveOf = useConsumers();
  return (
    <ResourcePage
      title="Processors"
      about="Code that handles each event once, keeps state and sends commands."
      creators={<NewButtons />}

      from={processors}
      empty={
        <Empty icon={Cpu} title="No processors yet">
          A rule switches a device when an average passes a threshold. For anything else, put a module in the processors
          folder.
        </Empty>
      }
      columns={[
        { title: 'Processor', cell: ({ name }) => <To to={page`/processors/${name}`}>{name}</To> },
        {
          title: 'Does',
          kind: 'prose',
          cell: ({ module, settings }) => (module === 'average' ? describeRule(settings) : `Runs ${module}.`),
        },
        { title: 'State', cell: (processor) => <ConsumerState consumer={liveOf(processor)} /> },
        { title: 'Lag', kind: 'number', cell: (processor) => count(liveOf(processor)?.lag) },
      ]}
    />
  );
}

function NewButtons() {
  const navigate = useNavigate();
  const streams = useStreamNames();
  const modules = useGet('GET /api/processor-modules').data ?? [];
  const create = (termsOf: (fields: Fields) => object) => async (fields: Fields) => {
    const { name } = await hub.call('POST /api/processors', {
      body: { name: fields.text('name'), ...termsOf(fields) },
    });
    await navigate(page`/processors/${name}`);
  };
  const ofModule = (fields: Fields) => ({
    module: fields.text('module'),
    stream: fields.text('stream'),
    start: startOf(fields),
    settings: fields.json('settings', 'Settings'),
  });
  return (
    <>
      <DialogButton label="New processor" submit="Create" act={create(ofModule)}>
        <TextInput name="name" label="Name" required data-autofocus />
        <SelectField
          name="module"
          label="Module"
          description="Built in, or a file in the hub's processors folder."
          data={modules.filter((module) => module !== 'average')}
          required
        />
        <SelectField name="stream" label="Stream" data={streams} defaultValue="telemetry" />
        <StartField label="Start at" />
        <CodeField name="settings" label="Settings, in JSON" placeholder="{}" />
      </DialogButton>
      <DialogButton
        label="New rule"
        submit="Create"
        look={CREATING}
        isWide
        act={create((fields) => ({ module: 'average', settings: ruleOf(fields) }))}
      >
        <TextInput name="name" label="Name" placeholder="fan" required data-autofocus />
        <RuleFields />
      </DialogButton>
    </>
  );
}
