import { TextInput, type TextInputProps } from '@mantine/core';
import { useState } from 'react';
import { numberFault, numberOf } from './typed';

interface Props extends Omit<TextInputProps, 'value' | 'defaultValue' | 'onChange'> {
  readonly defaultValue?: number | null;
  readonly onChange?: (value: number | undefined) => void;
}

/** It keeps what is typed and says what is wrong with it, where a stock field would drop or change characters. */
export function NumberField({ defaultValue, onChange, ...field }: Props) {
  const [text, setText] = useState(String(defaultValue ?? ''));
  return (
    <TextInput
      {...field}
      autoComplete="off"
      value={text}
      error={numberFault(text)}
      onChange={({ target }) => {
        setText(target.value);
        onChange?.(numberOf(target.value));
      }}
    />
  );
}
