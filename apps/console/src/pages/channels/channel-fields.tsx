import { Checkbox } from '@mantine/core';
import { Fragment, useState } from 'react';
import type { ChannelType, ChannelView, Wire } from '#core/api';
import { CodeField } from '../../ui/code-field';
import type { Fields } from '../../ui/fields';
import { SelectField } from '../../ui/select-field';
import { useZoneName, ZONE_NAMES } from '../../ui/zone';
import { TARGET_FORMS } from './target-forms';

const TYPES = Object.entries(TARGET_FORMS).map(([value, { label }]) => ({ value, label }));

const FOR_PEOPLE = { description: 'Its first line is the subject.', placeholder: '{headline}\n{message}\n{period}' };
const TEMPLATES: Partial<Record<ChannelType, typeof FOR_PEOPLE>> = {
  webhook: {
    description: 'It is JSON for one notice. Without it, arrays of whole notices are posted.',
    placeholder: '{"text": "{headline}", "peak": "{peak}"}',
  },
  mqtt: { description: 'It is JSON or text. Without it, each message is a whole notice.', placeholder: '{state}' },
};

export function termsOf(fields: Fields): object {
  const type = fields.raw('type') as ChannelType;
  return {
    [type]: TARGET_FORMS[type].read(fields),
    template: fields.text('template') && fields.raw('template'),
    timeZone: fields.text('timeZone'),
    hubAlarms: fields.has('hubAlarms'),
  };
}

export function ChannelFields({ channel }: { channel?: Wire<ChannelView> }) {
  const [type, setType] = useState(channel?.type ?? 'email');
  const zone = useZoneName();
  const { description, placeholder } = TEMPLATES[type] ?? FOR_PEOPLE;
  return (
    <>
      <SelectField
        name="type"
        label="Sends to"
        data={TYPES}
        value={type}
        onChange={(chosen) => setType(chosen as ChannelType)}
      />
      <Fragment key={type}>{TARGET_FORMS[type].fields(channel?.[type])}</Fragment>
      <CodeField
        name="template"
        label="Template"
        description={`${description} Its placeholders are {headline}, {message}, {period}, {deviceId}, {rule}, {severity}, {peak} and an alarm’s other members.`}
        placeholder={placeholder}
        defaultValue={channel?.template}
        minRows={placeholder.split('\n').length}
      />
      <SelectField name="timeZone" label="Time zone" data={ZONE_NAMES} defaultValue={channel?.timeZone ?? zone} />
      <Checkbox
        name="hubAlarms"
        label="Tell it of the hub’s own troubles"
        defaultChecked={channel?.hubAlarms ?? true}
      />
    </>
  );
}
