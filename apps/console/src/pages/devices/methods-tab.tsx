import { SimpleGrid, TextInput } from '@mantine/core';
import { useRef, useState } from 'react';
import { HubError } from '#core/api';
import { hub } from '../../api/client';
import { jsonOf } from '../../api/json';
import { Form } from '../../ui/actions';
import { CodeField } from '../../ui/code-field';
import type { Fields } from '../../ui/fields';
import { NumberField } from '../../ui/number-field';
import { Panel } from '../../ui/page';
import { Empty } from '../../ui/states';
import { TextBlock } from '../../ui/text-block';

export function MethodsTab({ id }: { id: string }) {
  const [answer, setAnswer] = useState<{ status: number; payload: unknown }>();
  const failures = useRef(0);
  const invoke = async (fields: Fields) => {
    setAnswer(undefined);
    const body = {
      methodName: fields.text('methodName'),
      payload: fields.json('payload', 'The payload'),
      responseTimeoutInSeconds: fields.number('responseTimeoutInSeconds'),
    };
    const headers = { 'idempotency-key': `${fields.requestId}-${failures.current}` };
    try {
      setAnswer(await hub.call('POST /twins/:identity/methods', { identity: id, body, headers }));
    } catch (error) {
      // Whoever has read that the device's answer was bad or missing means a new call.
      if (error instanceof HubError && error.code.startsWith('answer.')) failures.current++;
      throw error;
    }
  };
  return (
    <SimpleGrid cols={{ base: 1, lg: 2 }}>
      <Panel title="Call a direct method" about="The device must be connected. The simulated one answers any name.">
        <Form submit="Call" act={invoke}>
          <TextInput name="methodName" label="Method" placeholder="reboot" required />
          <CodeField name="payload" label="Payload, in JSON" placeholder='{"delay": 5}' minRows={3} />
          <NumberField name="responseTimeoutInSeconds" label="Seconds to wait" defaultValue={30} />
        </Form>
      </Panel>
      <Panel title="Answer">
        {answer ? (
          <TextBlock label={`Status ${answer.status}`} text={jsonOf(answer.payload, 2)} />
        ) : (
          <Empty title="No answer yet" />
        )}
      </Panel>
    </SimpleGrid>
  );
}
