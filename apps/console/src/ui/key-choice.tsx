import { NativeSelect } from '@mantine/core';
import { Note } from './page';

const KEYS = [
  { value: 'primary', label: 'The primary key' },
  { value: 'secondary', label: 'The secondary key' },
  { value: 'both', label: 'Both' },
];

/** Asks which key to replace, as the field `key`. */
export const KeyChoice = ({ user }: { user: string }) => (
  <>
    <NativeSelect name="key" label="Replace" data={KEYS} />
    <Note>
      Whatever uses the old key loses its access. Move {user} to the other key first. Two keys that are the same are
      both replaced.
    </Note>
  </>
);
