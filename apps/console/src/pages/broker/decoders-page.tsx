import { Button } from '@mantine/core';
import { Binary } from 'lucide-react';
import { Link } from 'react-router';
import type { DecoderView } from '#core/api';
import { hub } from '../../api/client';
import { useLive } from '../../api/queries';
import { page } from '../../paths';
import { CREATING, DeleteButton, DialogButton, IN_A_ROW } from '../../ui/actions';
import type { Fields } from '../../ui/fields';
import { count } from '../../ui/format';
import { Note, To } from '../../ui/page';
import { ResourcePage } from '../../ui/resource-page';
import { StartField, startOf } from '../../ui/start-field';
import { Empty } from '../../ui/states';
import { ConsumerState } from '../../ui/trouble';
import { useConsumers } from '../overview/live-overview';

function Changes({ decoder: { name, consumerGroup } }: { decoder: Pick<DecoderView, 'name' | 'consumerGroup'> }) {
  const replay = async (fields: Fields) => {
    const body = { to: startOf(fields) ?? 'earliest', state: 'reset' };
    await hub.call('POST /api/consumer-groups/:name/move', { name: consumerGroup, body });
    return `${name} decodes the stored messages again.`;
  };
  const remove = () => hub.call('DELETE /api/decoders/:name', { name });
  return (
    <>
      <DialogButton label="Replay" title={`Decode again with ${name}?`} look={IN_A_ROW} act={replay}>
        <Note>
          Its events are written again, and send no command. A data set with a key replaces its rows, and one with none
          gets them twice.
        </Note>
        <StartField label="From" />
      </DialogButton>
      <DeleteButton what={name} remove={remove} holder={{ kind: 'decoder', name }} look={IN_A_ROW}>
        Its events and devices stay.
      </DeleteButton>
    </>
  );
}

export default function DecodersPage() {
  const decoders = useLive('GET /api/decoders');
  const liveOf = useConsumers();
  return (
    <ResourcePage
      title="Decoders"
      about="Each turns the messages of some topics into the events of devices. The messages stay as they came."
      creators={
        <Button component={Link} to={page`/new-decoder`} {...CREATING}>
          New decoder
        </Button>
      }
      from={decoders}
      empty={
        <Empty icon={Binary} title="No decoders yet">
          Open a message under <To to={page`/topics`}>Topics</To>, and the hub proposes one.
        </Empty>
      }
      columns={[
        { title: 'Decoder', cell: ({ name }) => <To to={page`/decoders/${name}`}>{name}</To> },
        { title: 'Topic', kind: 'wide', cell: ({ pattern }) => <span className="mono">{pattern}</span> },
        { title: 'Format', cell: ({ format }) => format },
        { title: 'Lag', kind: 'number', cell: ({ lag }) => count(lag) },
        { title: 'State', cell: (decoder) => <ConsumerState consumer={liveOf(decoder)} /> },
      ]}
      changes={(decoder) => <Changes decoder={decoder} />}
    />
  );
}
