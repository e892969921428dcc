import { Checkbox, SimpleGrid, Stack, TextInput } from '@mantine/core';
import { useDebouncedCallback } from '@mantine/hooks';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { useRef, useState, type ReactNode } from 'react';
import { useNavigate, useParams } from 'react-router';
import type { DecoderPreview, DecoderTerms, DecoderView, Tagged, Wire } from '#core/api';
import { hub } from '../../api/client';
import { useEdit } from '../../api/edit';
import { useGet } from '../../api/queries';
import { useCan } from '../../api/session';
import { page } from '../../paths';
import { Form } from '../../ui/actions';
import { Fields } from '../../ui/fields';
import { textOf } from '../../ui/format';
import { Page, Panel, To } from '../../ui/page';
import { Loaded } from '../../ui/states';
import { TextBlock } from '../../ui/text-block';
import { GroupTroubles } from '../../ui/trouble';
import { useView } from '../../ui/view';
import { DecoderFields, termsOf } from './decoder-fields';
import { PreviewResults } from './decoder-preview';

const PARENT: [string, string] = ['Decoders', page`/decoders`];

const askForPreview = (body: object) => hub.call('POST /api/decoders/preview', { body });

export default function DecoderPage() {
  const { name } = useParams();
  return name ? <SavedDecoder name={name} /> : <NewDecoder />;
}

function NewDecoder() {
  const [{ topic }] = useView({ topic: '' });
  const queryFn = async (): Promise<Partial<DecoderPreview['decoder']>> =>
    topic ? (await askForPreview({ topic })).decoder : {};
  const proposal = useQuery({ queryKey: ['proposal', topic], queryFn, staleTime: Infinity, gcTime: 0 });
  const navigate = useNavigate();
  /** A second try must not stumble over the data set that the first has made. */
  const made = useRef<string>(undefined);
  const create = async (fields: Fields) => {
    const decoder = { name: fields.text('name'), ...termsOf(fields) };
    const { definition } = await askForPreview({ topic: topic || undefined, decoder });
    const name = definition && fields.has('dataSet') ? String(definition.name) : undefined;
    if (definition && name && made.current !== name) await hub.call('POST /api/definitions', { body: definition });
    made.current = name;
    await hub.call('POST /api/decoders', { body: { ...decoder, start: fields.has('stored') ? 'earliest' : 'latest' } });
    await navigate(name ? page`/data-sets/${name}` : page`/decoders`);
    return `Created ${decoder.name}.`;
  };
  return (
    <Page
      title="New decoder"
      parent={PARENT}
      about={
        topic && (
          <>
            Proposed for <span className="mono">{topic}</span>. Nothing is saved yet.
          </>
        )
      }
    >
      <Loaded from={proposal}>
        {(terms) => (
          <Editor terms={terms} topic={topic} submit="Create" act={create}>
            {(preview) => (
              <>
                {preview?.definition && (
                  <Checkbox
                    name="dataSet"
                    label={`Also create the data set ${String(preview.definition.name)}`}
                    defaultChecked
                  />
                )}
                <Checkbox name="stored" label="Also decode the messages that are stored" defaultChecked />
              </>
            )}
          </Editor>
        )}
      </Loaded>
    </Page>
  );
}

function SavedDecoder({ name }: { name: string }) {
  const decoder = useGet('GET /api/decoders/:name', { name });
  const canManage = useCan('Manage');
  const group = decoder.data?.consumerGroup;
  return (
    <Page
      title={name}
      parent={PARENT}
      about={
        group && (
          <>
            It reads under the group <To to={page`/groups/${group}`}>{group}</To>.
          </>
        )
      }
    >
      {group && <GroupTroubles group={group} />}
      <Loaded from={decoder}>
        {(view) =>
          canManage ? (
            <EditDecoder view={view} />
          ) : (
            <Panel>
              <TextBlock label="Decoder" text={textOf(termsIn(view), 2)} />
            </Panel>
          )
        }
      </Loaded>
    </Page>
  );
}

function termsIn({
  format,
  topic,
  device,
  field,
  columns,
  script,
  fields,
  tags,
  register,
  commandTopic,
}: DecoderTerms): object {
  return { format, topic, device, field, columns, script, fields, tags, register, commandTopic };
}

function EditDecoder({ view }: { view: Wire<Tagged<DecoderView>> }) {
  const { name } = view;
  const edit = useEdit(view, { read: () => hub.call('GET /api/decoders/:name', { name }), termsOf: termsIn });
  const save = async (fields: Fields) => {
    edit.reopen(await hub.call('PUT /api/decoders/:name', { name, ...(await edit.requestFor(termsOf(fields))) }));
    return `Saved ${name}. To apply that to earlier messages, replay it.`;
  };
  return <Editor key={edit.opened.etag} terms={{ ...termsIn(edit.opened), name }} isNamed submit="Save" act={save} />;
}

interface EditorProps {
  readonly terms: Partial<DecoderPreview['decoder']>;
  readonly isNamed?: boolean;
  readonly topic?: string;
  readonly submit: string;
  readonly act: (fields: Fields) => Promise<string>;
  readonly children?: (preview: DecoderPreview | undefined) => ReactNode;
}

/** The preview follows the form as it is typed. */
function Editor({ terms, isNamed, topic, submit, act, children }: EditorProps) {
  const [draft, setDraft] = useState<object | Error | undefined>(terms.format && terms);
  const follow = useDebouncedCallback((form: HTMLFormElement) => {
    const fields = new Fields(form, '');
    try {
      setDraft({ name: fields.text('name') ?? terms.name ?? 'new', ...termsOf(fields) });
    } catch (error) {
      setDraft(error as Error);
    }
  }, 400);
  const preview = useQuery({
    queryKey: ['preview', topic, draft],
    queryFn: () => askForPreview({ topic: topic || undefined, decoder: draft }),
    enabled: draft !== undefined && !(draft instanceof Error),
    placeholderData: keepPreviousData,
  });
  return (
    <SimpleGrid cols={{ base: 1, lg: 2 }} style={{ alignItems: 'start' }}>
      <Panel title="Decoder">
        <Form submit={submit} act={act}>
          <Stack gap="sm" onChange={({ target }) => follow((target as HTMLInputElement).form as HTMLFormElement)}>
            {!isNamed && <TextInput name="name" label="Name" defaultValue={terms.name} required />}
            <DecoderFields terms={terms} />
          </Stack>
          {children?.(preview.data)}
        </Form>
      </Panel>
      <Panel title="Result" about="What it makes of the last message on each of its topics.">
        <Loaded
          from={
            draft instanceof Error ? { data: undefined, error: draft } : draft ? preview : { data: { results: [] } }
          }
        >
          {({ results }: Pick<DecoderPreview, 'results'>) => <PreviewResults results={results} />}
        </Loaded>
      </Panel>
    </SimpleGrid>
  );
}
