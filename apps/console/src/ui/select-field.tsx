import { NativeSelect, type NativeSelectProps } from '@mantine/core';
import { useUncontrolled } from '@mantine/hooks';

type Option = string | { readonly value: string; readonly label: string; readonly disabled?: boolean };

interface Props extends Omit<NativeSelectProps, 'data' | 'value' | 'defaultValue' | 'onChange'> {
  readonly data: readonly Option[];
  readonly value?: string;
  readonly defaultValue?: string;
  readonly onChange?: (value: string) => void;
}

/**
 * It is for options that the hub supplies. A browser shows and sends the first option in place of a value that is not
 * among them, as while they load. This keeps the value, and asks for one if there is none.
 */
export function SelectField({ data, value, defaultValue, onChange, ...field }: Props) {
  const [chosen, choose] = useUncontrolled({ value, defaultValue, finalValue: '', onChange });
  const isOffered = data.some((option) => (typeof option === 'string' ? option : option.value) === chosen);
  const own = chosen || { value: '', label: 'Choose…', disabled: true };
  return (
    <NativeSelect
      {...field}
      data={isOffered ? data : [own, ...data]}
      value={chosen}
      onChange={({ target }) => choose(target.value)}
    />
  );
}
