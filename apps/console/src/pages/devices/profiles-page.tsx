import { Fingerprint } from 'lucide-react';
import type { NewProfile, Tagged, Wire } from '#core/api';
import { hub } from '../../api/client';
import { useEdit } from '../../api/edit';
import { useGet } from '../../api/queries';
import { CreateButton, DeleteButton, DialogButton, IN_A_ROW } from '../../ui/actions';
import type { Fields } from '../../ui/fields';
import { Filters, FiltersField } from '../../ui/filters-field';
import { ResourcePage } from '../../ui/resource-page';
import { Empty } from '../../ui/states';

const termsOf = (fields: Fields) => ({ publish: fields.lines('publish'), subscribe: fields.lines('subscribe') });

const ProfileFields = ({ profile }: { profile?: NewProfile }) => (
  <>
    <FiltersField
      name="publish"
      label="Publishes to"
      description="{topic} stands for each device's id or topic."
      value={profile?.publish}
    />
    <FiltersField name="subscribe" label="Takes commands on" value={profile?.subscribe} />
  </>
);

function Changes({ profile }: { profile: Wire<Tagged<NewProfile>> }) {
  const { name, usedBy } = profile;
  const edit = useEdit(profile, {
    read: () => hub.call('GET /api/profiles/:name', { name }),
    termsOf: ({ publish, subscribe }) => ({ publish, subscribe }),
  });
  const save = async (fields: Fields) =>
    void (await hub.call('PUT /api/profiles/:name', { name, ...(await edit.requestFor(termsOf(fields))) }));
  return (
    <>
      <DialogButton label="Edit" title={`Edit ${name}`} submit="Save" look={IN_A_ROW} act={save} onOpen={edit.reopen}>
        <ProfileFields profile={edit.opened} />
      </DialogButton>
      <DeleteButton
        what={name}
        remove={() => hub.call('DELETE /api/profiles/:name', { name })}
        usedBy={usedBy.slice(0, 5)}
        look={IN_A_ROW}
      >
        No device may have it.
      </DeleteButton>
    </>
  );
}

export default function ProfilesPage() {
  const profiles = useGet('GET /api/profiles');
  const create = async (fields: Fields) =>
    void (await hub.call('POST /api/profiles', { body: { name: fields.text('name'), ...termsOf(fields) } }));
  return (
    <ResourcePage
      title="Profiles"
      about="Each names the topics that a kind of firmware uses. Tasmota's and Shelly's are built in."
      creators={
        <CreateButton label="New profile" act={create}>
          <ProfileFields />
        </CreateButton>
      }
      from={profiles}
      empty={
        <Empty icon={Fingerprint} title="No profiles of your own yet">
          With one, sensors keep the topics that their firmware has.
        </Empty>
      }
      columns={[
        { title: 'Profile', cell: ({ name }) => <b>{name}</b> },
        { title: 'Publishes to', kind: 'prose', cell: ({ publish }) => <Filters of={publish} /> },
        { title: 'Takes commands on', kind: 'prose', cell: ({ subscribe }) => <Filters of={subscribe} /> },
      ]}
      changes={(profile) => <Changes profile={profile} />}
    />
  );
}
