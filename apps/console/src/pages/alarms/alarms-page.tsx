import { Button } from '@mantine/core';
import { Download } from 'lucide-react';
import { pathOfRoute } from '#core/api';
import { useLive } from '../../api/queries';
import { useCan } from '../../api/session';
import { count } from '../../ui/format';
import { Page } from '../../ui/page';
import { AlarmList } from './alarm-list';

const CsvButton = ({ name, file, children }: { name: string; file: string; children: string }) => (
  <Button
    component="a"
    href={pathOfRoute('GET /odata/:name', { name, query: { $format: 'csv' } })}
    download={file}
    title="It has every alarm whatever the filters say, with times in UTC."
    variant="default"
    size="xs"
    leftSection={<Download size={14} />}
  >
    {children}
  </Button>
);

export default function AlarmsPage() {
  const { data: counts, error } = useLive('GET /api/alarms/counts');
  const downloads = useCan('DataRead', 'ReadAll') && (
    <>
      <CsvButton name="_Alarms" file="alarms.csv">
        Alarms as CSV
      </CsvButton>
      <CsvButton name="_AlarmHistory" file="alarm-history.csv">
        History as CSV
      </CsvButton>
    </>
  );
  const about =
    counts &&
    !error &&
    `${count(counts.active)} active, of which ${count(counts.unacknowledged)} not acknowledged. ${count(counts.shelved)} shelved.`;
  return (
    <Page title="Alarms" about={about} actions={downloads}>
      <AlarmList />
    </Page>
  );
}
