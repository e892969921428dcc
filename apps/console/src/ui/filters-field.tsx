import { CodeField } from './code-field';

interface Props {
  readonly name: string;
  readonly label: string;
  readonly description?: string;
  readonly value: readonly string[] | undefined;
}

/** It takes MQTT topic filters, which `Fields.lines` reads. */
export const FiltersField = ({ value = [], description = '', ...field }: Props) => (
  <CodeField
    {...field}
    description={`${description} Give one topic filter a line, such as plant/#.`}
    defaultValue={value.join('\n')}
  />
);

export const Filters = ({ of }: { of: readonly string[] }) => <span className="mono">{of.join(', ') || '–'}</span>;
