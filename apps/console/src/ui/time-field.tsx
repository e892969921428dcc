import { TextInput, type TextInputProps } from '@mantine/core';

/** Without a limit a year has six digits, and takes those that are typed for the hour. */
const LATEST = { date: '9999-12-31', 'datetime-local': '9999-12-31T23:59' };

interface Props extends TextInputProps {
  readonly type?: keyof typeof LATEST;
}

export const TimeField = ({ type = 'datetime-local', ...field }: Props) => (
  <TextInput {...field} type={type} max={LATEST[type]} />
);
