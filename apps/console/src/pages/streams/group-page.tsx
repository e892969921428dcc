import { hub } from '../../api/client';
import { useLive } from '../../api/queries';
import { useCan } from '../../api/session';
import { consumerPage, page, useParameter } from '../../paths';
import { DeleteButton } from '../../ui/actions';
import { Page, To } from '../../ui/page';
import { Troubles } from '../../ui/trouble';
import { GroupPanel } from './group-panel';

export default function GroupPage() {
  const name = useParameter('name');
  const remove = () => hub.call('DELETE /api/consumer-groups/:name', { name });
  const { data: group } = useLive('GET /api/consumer-groups/:name', { name });
  const canManage = useCan('Manage');
  const isOutside = group?.kind === 'reader';
  return (
    <Page
      title={name}
      parent={['Consumer groups', page`/groups`]}
      about={
        group &&
        (isOutside ? (
          `For programs of your own that read ${group.stream}.`
        ) : (
          <>
            The group of the {group.kind === 'alarms' ? 'alarm rules on' : group.kind}{' '}
            <To to={consumerPage(group.kind, group.consumer)}>{group.consumer}</To>
          </>
        ))
      }
      actions={
        isOutside &&
        canManage && (
          <DeleteButton what={name} remove={remove} holder={{ kind: 'group', name }} then={page`/groups`}>
            Its checkpoints, state and dead letters go with it.
          </DeleteButton>
        )
      }
    >
      {group && <Troubles group={name} trouble={group} />}
      <GroupPanel name={name} />
    </Page>
  );
}
