import { Button, SimpleGrid } from '@mantine/core';
import { useState } from 'react';
import { twinMembers, type Twin, type Wire } from '#core/api';
import type { JsonObject } from '#core/base';
import { hub } from '../../api/client';
import { jsonOf, typedJson } from '../../api/json';
import { queries, useLive } from '../../api/queries';
import { Form } from '../../ui/actions';
import { CodeEditor } from '../../ui/heavy';
import { Note, Panel } from '../../ui/page';
import { Loaded } from '../../ui/states';
import { TextBlock } from '../../ui/text-block';
import { useEdit } from '../../api/edit';
import { useCan } from '../../api/session';

const membersOf = (section: JsonObject) => jsonOf(twinMembers(section), 2);

export function TwinTab({ id }: { id: string }) {
  return (
    <Loaded from={useLive('GET /twins/:identity', { identity: id })}>
      {(twin) => <TwinEditor identity={id} twin={twin} />}
    </Loaded>
  );
}

function TwinEditor({ identity, twin }: { identity: string; twin: Wire<Twin> }) {
  const { requestFor, reopen } = useEdit(twin, {
    read: () => hub.call('GET /twins/:identity', { identity }),
    termsOf: ({ tags, properties }): object => ({
      tags: twinMembers(tags),
      properties: { desired: twinMembers(properties.desired) },
    }),
  });
  // A twin whose secrets are hidden must not be saved over the real one.
  const isWhole = useCan('ServiceConnect', 'RegistryRead');
  const canWrite = useCan('ServiceConnect', 'RegistryWrite') && isWhole;
  const stored = { tags: membersOf(twin.tags), desired: membersOf(twin.properties.desired) };
  const [edit, setEdit] = useState<typeof stored>();
  const [discards, setDiscards] = useState(0);
  const { tags, desired } = edit ?? stored;
  const change = (name: 'tags' | 'desired') => (text: string) => {
    if (text === (edit ?? stored)[name]) return;
    if (!edit) reopen();
    setEdit({ ...(edit ?? stored), [name]: text });
  };
  const discard = () => {
    setEdit(undefined);
    setDiscards(discards + 1);
  };
  const save = async () => {
    const draft = { tags: typedJson(tags, 'The tags'), properties: { desired: typedJson(desired, 'Desired') } };
    const saved = await hub.call('PUT /twins/:identity', { identity, ...(await requestFor(draft)) });
    queries.setQueryData(['get', 'GET /twins/:identity', { identity }], saved);
    setEdit(undefined);
    return 'Saved the twin.';
  };
  return (
    <SimpleGrid cols={{ base: 1, lg: 2 }}>
      <Panel
        title="What you set"
        about={`Version ${twin.properties.desired.$version} of the desired properties.`}
        actions={
          edit && (
            <Button variant="default" size="compact-xs" onClick={discard}>
              Discard changes
            </Button>
          )
        }
      >
        {canWrite ? (
          <Form key={discards} submit="Save" act={save}>
            <Note>Desired properties, which the device is told of</Note>
            <CodeEditor label="Desired properties" language="json" value={desired} onChange={change('desired')} />
            <Note>Tags, which it never sees</Note>
            <CodeEditor label="Tags" language="json" lines={4} value={tags} onChange={change('tags')} />
          </Form>
        ) : (
          <>
            <TextBlock label="Desired properties" text={desired} />
            <TextBlock label="Tags" text={tags} />
          </>
        )}
      </Panel>
      <Panel title="What the device reports" about={`Version ${twin.properties.reported.$version}.`}>
        <TextBlock label="Reported properties" text={membersOf(twin.properties.reported)} />
      </Panel>
    </SimpleGrid>
  );
}
