// This form says what each name in a query stands for.
import { Group, Stack, Text } from '@mantine/core';
import type { JobInput, JobOutput, OutputOf, OutsideKind, Preview } from '#core/api';
import { hub } from '../../api/client';
import { isBuiltIn, nameOf } from '../../api/hub';
import { useGet } from '../../api/queries';
import { ActionButton } from '../../ui/action-button';
import { FilePicker } from '../../ui/file-picker';
import { CodeEditor } from '../../ui/heavy';
import { Note } from '../../ui/page';
import { SelectField } from '../../ui/select-field';
import type { Draft } from './draft';
import { OUTPUT_FORMS, outsideKindOf } from './output-forms';

/** No stream's name can begin with a colon. */
const choiceOfKind = (kind: string) => `:${kind}`;
const FILE = choiceOfKind('file');
const OUTSIDE = Object.entries(OUTPUT_FORMS).map(([kind, form]) => ({ value: choiceOfKind(kind), form }));

interface Props {
  readonly plan: Preview['plan'];
  readonly draft: Draft;
  readonly onChange: (change: Partial<Draft>) => void;
}

function choiceOf(entry: JobInput | JobOutput): string {
  if ('stream' in entry) return entry.stream;
  if ('dataSet' in entry) return entry.dataSet;
  if ('definition' in entry) return entry.definition;
  return 'file' in entry ? FILE : choiceOfKind(outsideKindOf(entry));
}

export function Bindings({ plan, draft: { inputs, outputs, functions, keptFiles }, onChange }: Props) {
  const streams = useGet('GET /api/streams').data ?? [];
  const names = streams.map(nameOf);
  const chosen = (alias: string, entries: Record<string, JobInput | JobOutput>) =>
    Object.hasOwn(entries, alias) && entries[alias]
      ? choiceOf(entries[alias])
      : (names.find((name) => name.toLowerCase() === alias.toLowerCase()) ?? '');
  const read = (alias: string, input: JobInput) => onChange({ inputs: { ...inputs, [alias]: input } });
  const write = (alias: string, output: JobOutput) => onChange({ outputs: { ...outputs, [alias]: output } });
  const formOf = (choice: string) => OUTSIDE.find(({ value }) => value === choice)?.form;

  return (
    <Stack gap="sm">
      {plan.inputs.map((alias) => (
        <SelectField
          key={alias}
          label={`FROM ${alias}`}
          data={names}
          value={chosen(alias, inputs)}
          onChange={(value) => read(alias, { stream: value })}
        />
      ))}
      {plan.references.map((alias) => (
        <Group key={alias} align="flex-end" gap="xs">
          <SelectField
            flex={1}
            label={`JOIN ${alias}`}
            data={[
              ...streams.flatMap(({ definition }) => definition ?? []),
              { value: FILE, label: 'A file', disabled: true },
            ]}
            value={keptFiles.includes(alias) && !Object.hasOwn(inputs, alias) ? FILE : chosen(alias, inputs)}
            onChange={(value) => read(alias, { dataSet: value })}
          />
          <FilePicker label="File" onPick={({ format, text }) => read(alias, { file: { format, text } })} />
        </Group>
      ))}
      {plan.outputs.map((alias) => {
        const choice = chosen(alias, outputs) || (alias.toLowerCase() === 'commands' ? choiceOfKind('commands') : '');
        const output = outputs[alias] as OutputOf<OutsideKind> | undefined;
        const targets = [
          ...names.filter((name) => !isBuiltIn(name)),
          ...OUTSIDE.map(({ value, form }) => ({ value, label: form.label })),
        ];
        const createStream = async () => {
          await hub.call('POST /api/streams', { body: { name: alias } });
          write(alias, { stream: alias });
        };
        return (
          <Stack key={alias} gap={6}>
            <SelectField
              label={`INTO ${alias}`}
              data={targets}
              value={choice}
              onChange={(value) => write(alias, formOf(value)?.blank ?? { stream: value })}
            />
            {!choice && (
              <ActionButton size="xs" act={createStream}>
                Create the stream {alias}
              </ActionButton>
            )}
            {output && formOf(choice)?.fields?.({ alias, output, onChange: (changed) => write(alias, changed) })}
          </Stack>
        );
      })}
      {plan.functions.map((name) => (
        <Stack key={name} gap={4}>
          <Text size="sm" fw={500}>
            Function {name}
          </Text>
          <CodeEditor
            label={`Function ${name}`}
            language="javascript"
            lines={4}
            hint="function main(value) { … }"
            value={(Object.hasOwn(functions, name) && functions[name]) || ''}
            onChange={(source) => onChange({ functions: { ...functions, [name]: source } })}
          />
        </Stack>
      ))}
      {plan.functions.length === 0 && <Note>Call udf.NAME(…) in the query to write a function in JavaScript.</Note>}
    </Stack>
  );
}
