import { Button, Group, Input, NativeSelect, Stack, TextInput } from '@mantine/core';
import { useState } from 'react';
import type { DecoderTerms } from '#core/api';
import { CodeField } from '../../ui/code-field';
import type { Fields } from '../../ui/fields';

const FORMATS: Record<DecoderTerms['format'], string> = {
  plain: 'A bare value, JSON or CSV',
  sparkplug: 'Sparkplug B',
  'things-stack': 'The Things Stack',
  chirpstack: 'ChirpStack',
};

const MONO = { classNames: { input: 'mono' }, autoComplete: 'off' };

const listOf = (text: string | undefined) => text?.split(',').map((name) => name.trim());
const objectOf = <Value,>(entries: [string, Value][]) => (entries.length > 0 ? Object.fromEntries(entries) : undefined);

/** Gives the numbers of the rows whose first field is filled in. */
const rowsIn = (fields: Fields, name: string) =>
  fields.all(`${name}.row`).filter((row) => fields.text(`${name}.${row}.0`));

export function termsOf(fields: Fields) {
  const rules = rowsIn(fields, 'fields').map((row): [string, unknown] => {
    const from = fields.text(`fields.${row}.1`);
    const scale = fields.number(`fields.${row}.2`);
    const offset = fields.number(`fields.${row}.3`);
    return [
      fields.raw(`fields.${row}.0`).trim(),
      from && (scale ?? offset) === undefined ? from : { from, scale, offset },
    ];
  });
  const limits = rowsIn(fields, 'register').map((row): [string, unknown] => [
    fields.raw(`register.${row}.0`).trim(),
    fields.number(`register.${row}.1`) ?? 0,
  ]);
  return {
    format: fields.text('format'),
    topic: fields.text('topic'),
    device: fields.text('device'),
    field: fields.text('field'),
    columns: listOf(fields.text('columns')),
    script: fields.text('script') && fields.raw('script'),
    fields: objectOf(rules),
    tags: listOf(fields.text('tags')),
    register: objectOf(limits),
    commandTopic: fields.text('commandTopic'),
  };
}

export function DecoderFields({ terms }: { terms: Partial<DecoderTerms> }) {
  const [format, setFormat] = useState(terms.format ?? 'plain');
  const rules = Object.entries(terms.fields ?? {}).map(([name, rule]) =>
    typeof rule === 'string' ? [name, rule] : [name, rule.from, rule.scale, rule.offset],
  );
  return (
    <>
      <NativeSelect
        name="format"
        label="Format"
        data={Object.entries(FORMATS).map(([value, label]) => ({ value, label }))}
        value={format}
        onChange={({ target }) => setFormat(target.value as DecoderTerms['format'])}
      />
      <TextInput
        name="topic"
        label="Topic"
        description={
          format === 'plain'
            ? 'A level in braces becomes a field, and {device} names the device.'
            : 'Leave it empty for the usual one.'
        }
        placeholder={format === 'plain' ? 'plant/{site}/{device}/{measure}' : undefined}
        defaultValue={terms.topic}
        required={format === 'plain'}
        {...MONO}
      />
      {format === 'plain' && (
        <>
          <TextInput
            name="columns"
            label="CSV columns"
            description="Only for a CSV line, with commas between them."
            defaultValue={terms.columns?.join(', ')}
            {...MONO}
          />
          <TextInput
            name="field"
            label="Name of a bare value"
            description="Such as {measure}. Otherwise a number is value, and a word is text."
            defaultValue={terms.field}
            {...MONO}
          />
        </>
      )}
      <Rows
        name="fields"
        label="Renamed or scaled fields"
        adds="Add a field"
        titles={['Name', 'From', 'Times', 'Plus']}
        values={rules}
      />
      <TextInput
        name="tags"
        label="Tags as fields"
        description="Of the device's twin, with commas between them."
        defaultValue={terms.tags?.join(', ')}
        {...MONO}
      />
      <Rows
        name="register"
        label="Who may register devices at first sight"
        adds="Add a gateway"
        titles={['Device, or policy/NAME', 'At most']}
        values={Object.entries(terms.register ?? {})}
      />
      {format !== 'sparkplug' && (
        <>
          <TextInput
            name="device"
            label="Device id"
            description="Such as {site}-{name}, from levels or fields."
            defaultValue={terms.device}
            {...MONO}
          />
          <TextInput
            name="commandTopic"
            label="Command topic"
            description="For the devices behind a gateway, such as plant/{site}/{device}/set."
            defaultValue={terms.commandTopic}
            {...MONO}
          />
          <CodeField
            name="script"
            label="Script"
            description="For binary payloads: JavaScript that defines decodeUplink."
            defaultValue={terms.script}
            maxRows={12}
          />
        </>
      )}
    </>
  );
}

interface RowsProps {
  readonly name: string;
  readonly label: string;
  readonly adds: string;
  readonly titles: readonly string[];
  readonly values: readonly (readonly (string | number | undefined)[])[];
}

/** A row whose first field is emptied is left out. */
function Rows({ name, label, adds, titles, values }: RowsProps) {
  const [rows, setRows] = useState(values);
  return (
    <Stack role="group" aria-label={label} gap={6} align="flex-start">
      <Input.Label labelElement="div">{label}</Input.Label>
      {rows.map((cells, row) => (
        <Group key={row} gap={6} wrap="nowrap" w="100%" grow>
          {titles.map((title, column) => (
            <TextInput
              key={title}
              name={`${name}.${row}.${column}`}
              aria-label={`${title}, row ${row + 1}`}
              label={row === 0 && title}
              labelProps={{ fz: 'xs', fw: 400, c: 'dimmed' }}
              autoFocus={row >= values.length && column === 0}
              defaultValue={cells[column]}
              {...MONO}
            />
          ))}
        </Group>
      ))}
      {rows.map((_, row) => (
        <input key={row} type="hidden" name={`${name}.row`} value={row} />
      ))}
      <Button variant="default" size="xs" onClick={() => setRows([...rows, []])}>
        {adds}
      </Button>
    </Stack>
  );
}
