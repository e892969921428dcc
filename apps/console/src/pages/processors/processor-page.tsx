import { SimpleGrid } from '@mantine/core';
import { hub } from '../../api/client';
import { useGet } from '../../api/queries';
import { page, useParameter } from '../../paths';
import { ActionButton } from '../../ui/action-button';
import { DeleteButton } from '../../ui/actions';
import { Page, Panel } from '../../ui/page';
import { Loaded, Warning } from '../../ui/states';
import { GroupTroubles } from '../../ui/trouble';
import { GroupPanel } from '../streams/group-panel';
import { describeRule } from './rule-fields';
import { SettingsForm } from './settings-form';
import { useCan } from '../../api/session';

export default function ProcessorPage() {
  const name = useParameter('name');
  const remove = () => hub.call('DELETE /api/processors/:name', { name });
  const processor = useGet('GET /api/processors/:name', { name });
  const { data } = processor;
  const change = async (body: object, done: string) => {
    await hub.call('PATCH /api/processors/:name', { name, body });
    return `${done} ${name}.`;
  };
  const actions = useCan('Manage') && data && (
    <>
      <ActionButton act={() => change({ paused: !data.paused }, data.paused ? 'Resumed' : 'Paused')}>
        {data.paused ? 'Resume' : 'Pause'}
      </ActionButton>
      <DeleteButton what={name} remove={remove} holder={{ kind: 'processor', name }} then={page`/processors`}>
        Its state, checkpoints and dead letters go with it.
      </DeleteButton>
    </>
  );
  return (
    <Page
      title={name}
      parent={['Processors', page`/processors`]}
      actions={actions}
      about={
        data && (data.module === 'average' ? describeRule(data.settings) : `Runs ${data.module} on ${data.stream}.`)
      }
    >
      <Loaded from={processor}>
        {(view) => (
          <>
            {view.paused && <Warning>It is paused. Events wait for it.</Warning>}
            <GroupTroubles group={view.consumerGroup} />
            <SimpleGrid cols={{ base: 1, lg: 2 }}>
              <Panel
                title={view.module === 'average' ? 'Rule' : 'Settings'}
                about="Saving keeps its state and its place in the stream."
              >
                <SettingsForm processor={view} />
              </Panel>
              <GroupPanel name={view.consumerGroup} />
            </SimpleGrid>
          </>
        )}
      </Loaded>
    </Page>
  );
}
