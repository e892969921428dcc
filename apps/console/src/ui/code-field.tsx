import { Textarea, type TextareaProps } from '@mantine/core';

/** It takes a condition, topics, JSON or the like, which a phone's keyboard must not correct. */
export const CodeField = (field: TextareaProps) => (
  <Textarea
    autosize
    classNames={{ input: 'mono' }}
    spellCheck={false}
    autoCapitalize="off"
    autoCorrect="off"
    {...field}
  />
);
