// These buttons move the registry in and out as a file.
import { Drawer, Group, Stack, Text } from '@mantine/core';
import { useState } from 'react';
import { importSummary, type Answer } from '#core/api';
import { hub } from '../../api/client';
import { jsonOf } from '../../api/json';
import { DialogButton } from '../../ui/actions';
import { DataTable } from '../../ui/data-table';
import type { Fields } from '../../ui/fields';
import { FilePicker, type PickedFile } from '../../ui/file-picker';
import { plural } from '../../ui/format';
import { Note } from '../../ui/page';
import { Warning } from '../../ui/states';
import { DefaultAuthority } from './authority';

const REFUSALS_SHOWN = 200;

export function ImportDevices() {
  const [file, setFile] = useState<PickedFile>();
  const [outcome, setOutcome] = useState<Answer<'POST /api/registry'>>();
  const send = async (fields: Fields) => {
    if (!file) throw new Error('Choose a file first.');
    const answer = await hub.call('POST /api/registry', {
      body: { text: file.text, authority: fields.text('authority') },
    });
    setFile(undefined);
    if (answer.refused.length + answer.notes.length === 0) return importSummary(answer);
    return setOutcome(answer);
  };
  return (
    <>
      <DialogButton label="Import" title="Import devices" act={send}>
        <Text size="sm">
          It takes an export of Tidegate or Azure IoT Hub, or a CSV list with columns such as deviceId, primaryKey and
          tags.room. A device that exists is updated, and the file's keys and tags replace its own.
        </Text>
        <Group gap="xs">
          <FilePicker label="Choose a file" onPick={setFile} />
          <Text size="sm" role="status">
            {file?.name}
          </Text>
        </Group>
        <DefaultAuthority />
      </DialogButton>
      <Drawer opened={Boolean(outcome)} onClose={() => setOutcome(undefined)} title={<b>What was imported</b>}>
        {outcome && (
          <Stack>
            <Text size="sm">{importSummary(outcome)}</Text>
            {outcome.notes.map((note) => (
              <Warning key={note}>{note}</Warning>
            ))}
            {outcome.refused.length > 0 && (
              <DataTable
                label="Refused lines"
                rows={outcome.refused.slice(0, REFUSALS_SHOWN)}
                keyOf={(_, index) => index}
                columns={[
                  { title: 'Line', cell: ({ line }) => `Line ${line}` },
                  { title: 'Why it was refused', kind: 'prose', cell: ({ reason }) => reason },
                ]}
              />
            )}
            {outcome.refused.length > REFUSALS_SHOWN && <Note>These are the first {REFUSALS_SHOWN}.</Note>}
          </Stack>
        )}
      </Drawer>
    </>
  );
}

async function download(): Promise<string> {
  const parts: Blob[] = [];
  let devices = 0;
  for await (const page of hub.pages('GET /api/registry')) {
    devices += page.filter(({ moduleId }) => !moduleId).length;
    parts.push(new Blob(page.map((identity) => `${jsonOf(identity)}\n`)));
  }
  const href = URL.createObjectURL(new Blob(parts, { type: 'text/plain' }));
  Object.assign(document.createElement('a'), { href, download: 'devices.txt' }).click();
  URL.revokeObjectURL(href);
  return `Exported ${plural(devices, 'device')}.`;
}

export const ExportDevices = () => (
  <DialogButton label="Export" title="Export all devices?" act={download}>
    <Text size="sm">
      The file has every device, whatever the filter, with its modules and twin. It holds their keys, so keep it safe.
    </Text>
  </DialogButton>
);
