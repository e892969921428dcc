import { Modal } from '@mantine/core';
import { useState } from 'react';
import { useNavigate, useParams, useSearchParams } from 'react-router';
import type { Answer } from '#core/api';
import { hub } from '../../api/client';
import { useEdit } from '../../api/edit';
import { useGet } from '../../api/queries';
import { page } from '../../paths';
import type { Act } from '../../ui/action-button';
import { Form } from '../../ui/actions';
import { Needs } from '../../ui/needs';
import { Page } from '../../ui/page';
import { Loaded, Warning } from '../../ui/states';
import { useUnsaved } from '../../ui/unsaved';
import { DefinitionForm } from './definition-form';
import { useDeviceSample } from './device-sample';

const BLANK = { retentionDays: 7, dataSet: { retentionDays: null } };

export default function EditDefinitionPage() {
  const { name } = useParams();
  const deviceId = useSearchParams()[0].get('device');
  const definition = useGet('GET /api/definitions/:name', { name: name ?? '' }, { enabled: name !== undefined });
  const navigate = useNavigate();
  const create = async (body: object) => {
    const { name } = await hub.call('POST /api/definitions', { body });
    await navigate(page`/definitions/${name}`);
    return `Created ${name}.`;
  };
  return (
    <Page
      title={name ? `Edit ${name}` : 'New event definition'}
      parent={name ? [name, page`/definitions/${name}`] : ['Event definitions', page`/definitions`]}
    >
      <Needs anyOf={['Manage']}>
        {name ? (
          <Loaded from={definition}>{(current) => <Change current={current} />}</Loaded>
        ) : deviceId ? (
          <FromDevice deviceId={deviceId} create={create} />
        ) : (
          <DefinitionForm initial={BLANK} save={create} />
        )}
      </Needs>
    </Page>
  );
}

function FromDevice({ deviceId, create }: { deviceId: string; create: Act<object> }) {
  const feeds = [{ stream: 'telemetry', devices: [deviceId] }];
  return (
    <Loaded from={useDeviceSample(deviceId)}>
      {({ properties, timeProperty, notes }) => (
        <DefinitionForm
          initial={{ ...BLANK, properties: [...properties], timeProperty, feeds }}
          initialNotes={notes}
          save={create}
        />
      )}
    </Loaded>
  );
}

type Stored = Answer<'GET /api/definitions/:name'>;
type Request = { body: object; headers: Record<string, string> };

const termsOf = ({ status, etag, usedBy, dataSet = null, ...terms }: Stored) => ({ ...terms, dataSet });

function Change({ current }: { current: Stored }) {
  const { name } = current;
  const navigate = useNavigate();
  const read = () => hub.call('GET /api/definitions/:name', { name });
  const { opened, requestFor } = useEdit<Stored, object>(current, { read, termsOf });
  const [lossy, setLossy] = useState<{ request: Request; summary: string }>();
  const cancel = () => setLossy(undefined);
  const store = async (request: Request, allowLoss: boolean) => {
    await hub.call('PUT /api/definitions/:name', { name, query: { allowLoss }, ...request });
    await navigate(page`/definitions/${name}`);
    return `Saved ${name}.`;
  };
  // The form takes the question for a success, though its draft is not saved yet.
  const [wasAsked, setAsked] = useState(false);
  useUnsaved(wasAsked);
  const save = async (draft: object) => {
    const request = await requestFor(draft);
    const { summary } = await hub.call('POST /api/losses', {
      body: { kind: 'definition', name, change: request.body },
    });
    if (!summary) return store(request, false);
    setAsked(true);
    return setLossy({ request, summary });
  };
  return (
    <>
      <DefinitionForm initial={termsOf(opened)} save={save} />
      {lossy && (
        <Modal opened onClose={cancel} title={<b>Drop stored data?</b>}>
          <Form submit="Drop and save" act={() => store(lossy.request, true)} onClose={cancel} isDestructive>
            <Warning>This change drops {lossy.summary}.</Warning>
          </Form>
        </Modal>
      )}
    </>
  );
}
