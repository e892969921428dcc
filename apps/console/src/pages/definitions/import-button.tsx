import { Group } from '@mantine/core';
import { useState } from 'react';
import type { Inference } from '#core/definitions';
import { hub } from '../../api/client';
import { DialogButton } from '../../ui/actions';
import { FilePicker, type PickedFile } from '../../ui/file-picker';
import { CodeEditor } from '../../ui/heavy';
import { Note } from '../../ui/page';

const TYPES = { json: 'application/json', 'json-lines': 'application/x-ndjson', csv: 'text/csv' };

interface Props {
  readonly timeZone: string | undefined;
  readonly onImport: (inference: Inference) => void;
}

export function ImportButton({ timeZone, onImport }: Props) {
  const [{ text, format }, setSample] = useState<Omit<PickedFile, 'name'>>({ text: '', format: 'json' });
  const infer = async () => {
    const type = TYPES[format === 'csv' && /^\s*[[{]/.test(text) ? 'json' : format];
    onImport(await hub.call('POST /api/definitions/infer', { query: { timeZone }, body: new Blob([text], { type }) }));
  };
  return (
    <DialogButton label="Import JSON" submit="Import" look={{ size: 'xs' }} isWide act={infer}>
      <Group justify="space-between">
        <Note>
          Paste one or more sample events. Their new properties are added, and those in the tree stay as they are.
        </Note>
        <FilePicker label="JSON or CSV file" onPick={setSample} />
      </Group>
      <CodeEditor
        label="Sample event"
        language="json"
        lines={12}
        hint='{ "SensorId": "s1", "Temperature": 21.5 }'
        value={text}
        onChange={(text) => setSample({ text, format })}
      />
    </DialogButton>
  );
}
