import { Autocomplete, Button, Modal, NativeSelect, NumberInput, SimpleGrid, Switch, TextInput } from '@mantine/core';
import { useState } from 'react';
import { useParams } from 'react-router';
import type { DefinitionView } from '#core/api';
import type { Inference } from '#core/definitions';
import { hub } from '../../api/client';
import { useGet } from '../../api/queries';
import { page } from '../../paths';
import { Form } from '../../ui/actions';
import type { Fields } from '../../ui/fields';
import { Needs } from '../../ui/needs';
import { Page, Panel } from '../../ui/page';
import { Loaded, Warning } from '../../ui/states';
import { useUnsaved } from '../../ui/unsaved';
import { ImportButton } from './import-button';
import { newRow, pathOf, propertiesOf, rowsOf } from './property-rows';
import { PropertyEditor } from './property-tree';

const LABELS = { folder: 'Folder', type: 'Type', scope: 'Scope', ownerType: 'Owner type', owner: 'Owner' } as const;
const OFFERED: Record<string, string[]> = {
  type: ['Data Platform', 'Telemetry'],
  scope: ['Data Platform'],
  ownerType: ['User', 'System'],
};
const COLUMNS = { base: 1, xs: 2, lg: 4 };

export default function EditDefinitionPage() {
  const { name } = useParams();
  const definition = useGet('GET /api/definitions/:name', { name: name ?? '' }, { enabled: name !== undefined });
  return (
    <Page
      title={name ? `Edit ${name}` : 'New event definition'}
      parent={name ? [name, page`/definitions/${name}`] : ['Event definitions', page`/definitions`]}
    >
      <Needs anyOf={['Manage']}>
        {name ? (
          <Loaded from={definition}>{(before) => <DefinitionForm before={before} />}</Loaded>
        ) : (
          <DefinitionForm />
        )}
      </Needs>
    </Page>
  );
}

function DefinitionForm({ before }: { before?: DefinitionView }) {
  const [saved] = useState(() => rowsOf(before?.properties ?? []));
  const [rows, setRows] = useState(saved);
  const [isEdited, setEdited] = useState(false);
  const edit = () => setEdited(true);
  const leaveSaved = useUnsaved(isEdited || rows !== saved);
  const [hasDataSet, setHasDataSet] = useState(before ? Boolean(before.dataSet) : true);
  const [timeProperty, setTimeProperty] = useState(before?.timeProperty ?? '');
  const [notes, setNotes] = useState<readonly string[]>([]);
  const [lossy, setLossy] = useState<{ body: object; summary: string }>();
  const times = rows.flatMap(({ dataType, array }, index) =>
    dataType.startsWith('Date') && !array ? pathOf(rows, index) : [],
  );

  const onImport = (inference: Inference) => {
    setRows(rowsOf(inference.properties));
    setTimeProperty(inference.timeProperty ?? '');
    setNotes(inference.notes);
  };
  const store = async (body: object, allowLoss: boolean) => {
    const { name } = before
      ? await hub.call('PUT /api/definitions/:name', { name: before.name, query: { allowLoss }, body })
      : await hub.call('POST /api/definitions', { body });
    await leaveSaved(page`/definitions/${name}`);
    return `${before ? 'Saved' : 'Created'} ${name}.`;
  };
  const cancel = () => setLossy(undefined);
  const save = async (fields: Fields) => {
    const body = {
      ...before,
      ...Object.fromEntries(['name', 'timeZone', ...Object.keys(LABELS)].map((name) => [name, fields.text(name)])),
      retentionDays: fields.number('retentionDays') ?? null,
      dataSet: hasDataSet ? { retentionDays: fields.number('rowDays') ?? null } : null,
      timeProperty: fields.text('timeProperty'),
      properties: propertiesOf(rows),
    };
    const question = { kind: 'definition', name: before?.name, change: body };
    const loss = before && (await hub.call('POST /api/losses', { body: question }));
    return loss?.summary ? setLossy({ body, summary: loss.summary }) : store(body, false);
  };
  const additions = (
    <>
      <ImportButton onImport={onImport} />
      <Button variant="default" size="xs" onClick={() => setRows([...rows, newRow(0)])}>
        Add a property
      </Button>
    </>
  );
  return (
    <Form submit={before ? 'Save' : 'Create'} act={save} onChange={edit}>
      <Panel title="General">
        <SimpleGrid cols={COLUMNS}>
          <TextInput name="name" label="Name" defaultValue={before?.name} readOnly={Boolean(before)} required />
          {Object.entries(LABELS).map(([name, label]) => (
            <Autocomplete
              key={name}
              name={name}
              label={label}
              data={OFFERED[name]}
              onOptionSubmit={edit}
              defaultValue={before?.[name as keyof typeof LABELS]}
            />
          ))}
          <NumberInput
            name="retentionDays"
            label="Retention time, in days"
            placeholder="For ever"
            defaultValue={before ? (before.retentionDays ?? '') : 7}
            min={0}
            onChange={edit}
          />
          <Autocomplete
            name="timeZone"
            label="Time zone"
            placeholder="For times that state none"
            data={['UTC', ...Intl.supportedValuesOf('timeZone').filter((zone) => zone !== 'UTC')]}
            limit={8}
            onOptionSubmit={edit}
            defaultValue={before?.timeZone}
          />
        </SimpleGrid>
      </Panel>
      <Panel title="Data set" about="A table of these events, for the console, Excel and Grafana.">
        <Switch
          label="Create a data set"
          checked={hasDataSet}
          onChange={({ target }) => setHasDataSet(target.checked)}
        />
        {hasDataSet && (
          <SimpleGrid cols={COLUMNS}>
            <NumberInput
              name="rowDays"
              label="Retention time of rows, in days"
              placeholder="For ever"
              defaultValue={before?.dataSet?.retentionDays ?? ''}
              min={0}
              onChange={edit}
            />
            <NativeSelect
              name="timeProperty"
              label="Time for charts"
              data={[{ value: '', label: 'When it arrived' }, ...new Set(times.filter(Boolean))]}
              value={timeProperty}
              onChange={({ target }) => setTimeProperty(target.value)}
            />
          </SimpleGrid>
        )}
      </Panel>
      <Panel
        title="Properties"
        about="Of events whose indexed properties are equal, the last sent stays."
        actions={additions}
      >
        {notes.map((note) => (
          <Warning key={note}>{note}</Warning>
        ))}
        <PropertyEditor rows={rows} onChange={setRows} />
      </Panel>
      {lossy && (
        <Modal opened onClose={cancel} title={<b>Drop stored data?</b>}>
          <Form submit="Drop and save" act={() => store(lossy.body, true)} onClose={cancel} isDestructive>
            <Warning>This change drops {lossy.summary}.</Warning>
          </Form>
        </Modal>
      )}
    </Form>
  );
}
