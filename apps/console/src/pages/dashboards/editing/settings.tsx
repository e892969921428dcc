import { NativeSelect, TextInput } from '@mantine/core';
import { useState } from 'react';
import { hub } from '../../../api/client';
import { useEdit } from '../../../api/edit';
import { DialogButton } from '../../../ui/actions';
import type { Fields } from '../../../ui/fields';
import { NumberField } from '../../../ui/number-field';
import { rangeOptions } from '../../trends/range-bar';
import type { Dashboard } from '../dashboard';
import { termsOf } from './saving';

const USUAL_RANGE = '24h';
const TAGS = 'tags.';
const VARIABLES = [
  { value: '', label: 'Nothing' },
  { value: 'device', label: 'A device' },
  { value: TAGS, label: "A tag's value, such as a site" },
];

export const settingsOf = (fields: Fields) => ({
  title: fields.text('title'),
  range: fields.text('range'),
  variable: fields.has('variable') ? TAGS + fields.raw('variable').trim() : fields.text('chooses'),
  staleSeconds: fields.number('staleSeconds'),
});

export function SettingsFields({ initial = {} }: { initial?: Partial<Dashboard> }) {
  const { title, range = USUAL_RANGE, variable = '', staleSeconds } = initial;
  const tag = variable.startsWith(TAGS) ? variable.slice(TAGS.length) : undefined;
  const [kind, setKind] = useState(tag ? TAGS : variable);
  return (
    <>
      <TextInput name="title" label="Title" placeholder="Its name" defaultValue={title} />
      <NativeSelect name="range" label="Range" data={rangeOptions(range)} defaultValue={range} />
      <NativeSelect
        name="chooses"
        label="A viewer chooses"
        description="Panels that name no devices then show the chosen ones."
        data={VARIABLES}
        value={kind}
        onChange={({ target }) => setKind(target.value)}
      />
      {kind === TAGS && <TextInput name="variable" label="Tag" placeholder="site" defaultValue={tag} required />}
      <NumberField
        name="staleSeconds"
        label="A value is stale after, in seconds"
        placeholder="900"
        defaultValue={staleSeconds}
      />
    </>
  );
}

export function SettingsButton({ dashboard }: { dashboard: Dashboard }) {
  const { name } = dashboard;
  const read = () => hub.call('GET /api/dashboards/:name', { name });
  const { opened, requestFor, reopen } = useEdit(dashboard, { read, termsOf: (view): object => termsOf(view) });
  const save = async (fields: Fields) => {
    const request = await requestFor({ ...termsOf(opened), ...settingsOf(fields) });
    await hub.call('PUT /api/dashboards/:name', { name, ...request });
  };
  return (
    <DialogButton label="Settings" submit="Save" act={save} onOpen={() => reopen()}>
      <SettingsFields initial={opened} />
    </DialogButton>
  );
}
