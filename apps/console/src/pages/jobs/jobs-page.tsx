import { Button } from '@mantine/core';
import { SquareCode } from 'lucide-react';
import { Link } from 'react-router';
import { useLive } from '../../api/queries';
import { page } from '../../paths';
import { CREATING } from '../../ui/actions';
import { count } from '../../ui/format';
import { To } from '../../ui/page';
import { ResourcePage } from '../../ui/resource-page';
import { Empty } from '../../ui/states';
import { StateCell } from '../../ui/trouble';
import { JobState } from './job-state';

export default function JobsPage() {
  const jobs = useLive('GET /api/jobs', {}, { everyMs: 5000 });
  return (
    <ResourcePage
      title="Jobs"
      about="Stream Analytics queries that run on live streams."
      creators={
        <Button component={Link} to={page`/new-job`} {...CREATING}>
          New job
        </Button>
      }

      from={jobs}
      empty={
        <Empty icon={SquareCode} title="No jobs yet">
          Write a query, try it on recent events or a file, and start it.
        </Empty>
      }
      columns={[
        { title: 'Job', cell: ({ name }) => <To to={page`/jobs/${name}`}>{name}</To> },
        {
          title: 'State',
          cell: ({ status }) => (
            <StateCell trouble={status}>
              <JobState status={status} />
            </StateCell>
          ),
        },
        { title: 'Reads', cell: ({ plan }) => plan.inputs.join(', ') },
        { title: 'Writes', cell: ({ plan }) => plan.outputs.join(', ') },
        { title: 'Lag', kind: 'number', cell: ({ status }) => count(status.lag) },
        { title: 'Dead letters', kind: 'number', cell: ({ status }) => count(status.deadLetters) },
      ]}
    />
  );
}
