import { getBOMEncoding } from '@exodus/bytes/encoding-browser.js';
import { Button, FileButton } from '@mantine/core';
import { Upload } from 'lucide-react';
import type { InlineFile } from '#core/api';
import { notifyOfError } from './states';

export interface PickedFile extends InlineFile {
  readonly name: string;
}

const MAX_BYTES = 4 * 1024 * 1024;

async function read(file: File): Promise<PickedFile> {
  if (file.size > MAX_BYTES) throw new Error(`${file.name} is over 4 MB. The command line takes files of any size.`);
  const format = /\.(csv|tsv|txt)$/i.test(file.name)
    ? 'csv'
    : /\.(jsonl|ndjson)$/i.test(file.name)
      ? 'json-lines'
      : 'json';
  const bytes = await file.arrayBuffer();
  try {
    return {
      name: file.name,
      format,
      text: new TextDecoder(getBOMEncoding(bytes) ?? 'utf-8', { fatal: true }).decode(bytes),
    };
  } catch (cause) {
    throw new Error(`${file.name} cannot be read as UTF-8. Save it in that encoding.`, { cause });
  }
}

interface Props {
  readonly label: string;
  readonly accept?: string;
  readonly onPick: (file: PickedFile) => void;
}

export function FilePicker({ label, accept = '.json,.jsonl,.ndjson,.csv,.tsv,.txt', onPick }: Props) {
  return (
    <FileButton
      accept={accept}
      onChange={(file) => void (file && read(file).then(onPick, notifyOfError))}
      inputProps={{ onClick: ({ currentTarget }) => (currentTarget.value = '') }}
    >
      {(opener) => (
        <Button variant="default" size="xs" leftSection={<Upload size={14} />} {...opener}>
          {label}
        </Button>
      )}
    </FileButton>
  );
}
