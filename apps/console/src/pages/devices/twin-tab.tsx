import { Button, SimpleGrid } from '@mantine/core';
import { useState } from 'react';
import type { Twin } from '#core/api';
import { call } from '../../api/client';
import { jsonOf, typedJson, type Wire } from '../../api/json';
import { queries, useLive } from '../../api/queries';
import { path } from '../../paths';
import { Form } from '../../ui/actions';
import { CodeEditor } from '../../ui/heavy';
import { Note, Panel } from '../../ui/page';
import { Loaded } from '../../ui/states';
import { TextBlock } from '../../ui/text-block';
import { useUnsaved } from '../../ui/unsaved';

const membersOf = ({ $version, $metadata, ...members }: Record<string, unknown>) => jsonOf(members, 2);

export function TwinTab({ id }: { id: string }) {
  const url = path`/twins/${id}`;
  return <Loaded from={useLive<Twin>(url)}>{(twin) => <TwinEditor url={url} twin={twin} />}</Loaded>;
}

function TwinEditor({ url, twin }: { url: string; twin: Wire<Twin> }) {
  const stored = { etag: twin.etag, tags: membersOf(twin.tags), desired: membersOf(twin.properties.desired) };
  // An edit keeps the etag that it began with, so it cannot overwrite somebody else's.
  const [edit, setEdit] = useState<typeof stored>();
  useUnsaved(edit !== undefined);
  const { etag, tags, desired } = edit ?? stored;
  const change = (name: 'tags' | 'desired') => (text: string) =>
    text !== (edit ?? stored)[name] && setEdit({ ...(edit ?? stored), [name]: text });
  const save = async () => {
    const body = { tags: typedJson(tags, 'The tags'), properties: { desired: typedJson(desired, 'Desired') } };
    queries.setQueryData(['get', url], await call<Twin>('PUT', url, { body, headers: { 'if-match': etag } }));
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
            <Button variant="default" size="compact-xs" onClick={() => setEdit(undefined)}>
              Discard changes
            </Button>
          )
        }
      >
        <Form submit="Save" act={save}>
          <Note>Desired properties, which the device is told of</Note>
          <CodeEditor label="Desired properties" language="json" value={desired} onChange={change('desired')} />
          <Note>Tags, which it never sees</Note>
          <CodeEditor label="Tags" language="json" lines={4} value={tags} onChange={change('tags')} />
        </Form>
      </Panel>
      <Panel title="What the device reports" about={`Version ${twin.properties.reported.$version}.`}>
        <TextBlock label="Reported properties" text={membersOf(twin.properties.reported)} />
      </Panel>
    </SimpleGrid>
  );
}
