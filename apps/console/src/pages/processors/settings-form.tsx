import { Fieldset } from '@mantine/core';
import type { Answer } from '#core/api';
import { hub } from '../../api/client';
import { useEdit } from '../../api/edit';
import { jsonOf } from '../../api/json';
import { Form } from '../../ui/actions';
import { CodeField } from '../../ui/code-field';
import type { Fields } from '../../ui/fields';
import { filledRule, RuleFields, ruleOf } from './rule-fields';
import { useCan } from '../../api/session';

export function SettingsForm({ processor }: { processor: Answer<'GET /api/processors/:name'> }) {
  const { name } = processor;
  const { opened, requestFor, reopen } = useEdit(processor, {
    read: () => hub.call('GET /api/processors/:name', { name }),
    termsOf: ({ module, settings }): object => ({ settings: module === 'average' ? filledRule(settings) : settings }),
  });
  const isRule = opened.module === 'average';
  const save = async (fields: Fields) => {
    const settings = isRule ? ruleOf(fields) : (fields.json('settings', 'Settings') ?? {});
    reopen(await hub.call('PATCH /api/processors/:name', { name, ...(await requestFor({ settings })) }));
    return `Saved ${name}.`;
  };
  const fields = isRule ? (
    <RuleFields key={opened.etag} rule={opened.settings} />
  ) : (
    <CodeField
      key={opened.etag}
      name="settings"
      aria-label="Settings, in JSON"
      defaultValue={jsonOf(opened.settings, 2)}
      minRows={6}
    />
  );
  if (!useCan('Manage'))
    return (
      <Fieldset variant="unstyled" disabled>
        {fields}
      </Fieldset>
    );
  return (
    <Form submit="Save" act={save}>
      {fields}
    </Form>
  );
}
