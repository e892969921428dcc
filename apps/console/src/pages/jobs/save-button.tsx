import { Checkbox } from '@mantine/core';
import { useNavigate } from 'react-router';
import type { Answer, JobTerms } from '#core/api';
import { hub } from '../../api/client';
import { useEdit } from '../../api/edit';
import { page } from '../../paths';
import { DialogButton } from '../../ui/actions';
import type { Fields } from '../../ui/fields';
import { draftOf, usualWaitOf } from './draft';

interface Props {
  readonly job: Answer<'GET /api/jobs/:name'>;
  readonly currentTerms: () => Promise<JobTerms>;
}

const LABELS: Partial<Record<string, string>> = {
  query: 'Query',
  inputs: 'Input',
  outputs: 'Output',
  functions: 'Function',
  timeZone: 'Time zone',
  policy: 'Events out of order',
  outOfOrderSeconds: 'Seconds to wait for events out of order',
};

function labelOf(member: string): string {
  const [first = '', alias, ...parts] = member.split('.');
  return [LABELS[first] ?? first, alias && `"${alias}"`, parts.length > 0 && `(${parts.join(' ')})`]
    .filter(Boolean)
    .join(' ');
}

export function SaveButton({ job, currentTerms }: Props) {
  const { name } = job;
  const navigate = useNavigate();
  const { opened, requestFor } = useEdit(job, {
    read: () => hub.call('GET /api/jobs/:name', { name }),
    termsOf(view): JobTerms {
      const { keptFiles, ...terms } = draftOf(view);
      return terms;
    },
    labelOf,
  });
  const save = async (fields: Fields) => {
    const { body, headers } = await requestFor(await currentTerms());
    // The hub keeps what a change leaves out, so an emptied field is sent as its default.
    const isEmptied = opened.outOfOrderSeconds !== undefined && body.outOfOrderSeconds === undefined;
    const change = { ...body, ...(isEmptied && { outOfOrderSeconds: usualWaitOf(body) }), state: fields.text('state') };
    await hub.call('PATCH /api/jobs/:name', { name, body: change, headers });
    await navigate(page`/jobs/${name}`);
  };
  return (
    <DialogButton label="Save" title={`Change ${name}?`} look={{ variant: 'filled' }} act={save}>
      <Checkbox
        name="state"
        value="reset"
        label="Rebuild its open windows"
        description="Needed only if the new query cannot keep them. The job then reads their events again."
      />
    </DialogButton>
  );
}
