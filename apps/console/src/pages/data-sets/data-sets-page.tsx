import { Grid, Stack } from '@mantine/core';
import { Table2 } from 'lucide-react';
import { useParams } from 'react-router';
import type { DefinitionView } from '#core/api';
import { must } from '#core/base';
import { useGet } from '../../api/queries';
import { page } from '../../paths';
import { Page, PageTabs, Panel, To } from '../../ui/page';
import { Empty, Loaded } from '../../ui/states';
import { DefinitionTroubles } from '../../ui/trouble';
import { FillButton } from '../definitions/fill-button';
import { UpgradeProgress, whileUpgrading } from '../definitions/upgrade-progress';
import { ChartTab } from './chart-tab';
import { ExcelTab } from './excel-tab';
import { FolderTree } from './folder-tree';
import { GridTab } from './grid-tab';
import { ARRIVAL, SENDER } from './odata';
import { ReportButton } from './report-button';

export default function DataSetsPage() {
  const { name } = useParams();
  const definitions = useGet('GET /api/definitions', {}, { everyMs: whileUpgrading });
  const dataSet = definitions.data?.find((each) => each.name === name)?.status.dataSet;
  return (
    <Page
      title={name ?? 'Data sets'}
      parent={name ? ['Data sets', page`/data-sets`] : undefined}
      actions={
        name &&
        dataSet && (
          <>
            <ReportButton set={dataSet} />
            <FillButton name={name} />
          </>
        )
      }
      about={
        name ? (
          <>
            Filled by <To to={page`/definitions/${name}`}>its event definition</To>
          </>
        ) : (
          'Tables of typed events, for the console, Excel and Grafana.'
        )
      }
    >
      <Loaded from={definitions}>{(all) => <Browser sets={all.filter(({ dataSet }) => dataSet)} name={name} />}</Loaded>
    </Page>
  );
}

function Browser({ sets, name }: { sets: readonly DefinitionView[]; name: string | undefined }) {
  if (sets.length === 0) {
    return (
      <Panel>
        <Empty icon={Table2} title="No data sets yet">
          Each <To to={page`/definitions`}>event definition</To> can fill one.
        </Empty>
      </Panel>
    );
  }
  const open = sets.find((set) => set.name === name);
  return (
    <Grid>
      <Grid.Col span={{ base: 12, md: 3, lg: 2.5 }}>
        <Panel role="navigation" aria-label="Folders" p="xs" gap={0} mah="78vh" style={{ overflowY: 'auto' }}>
          <FolderTree
            label="IoTEvents"
            entries={sets.map(({ name, folder }) => ({ name, folders: folder ? folder.split('/') : [] }))}
            open={name}
          />
        </Panel>
      </Grid.Col>
      <Grid.Col span={{ base: 12, md: 9, lg: 9.5 }}>
        {open ? (
          <Stack>
            <DefinitionTroubles name={open.name} />
            <UpgradeProgress definition={open} />
            <DataSet definition={open} />
          </Stack>
        ) : (
          <Panel>
            <Empty icon={Table2} title={name ? `There is no data set ${name}` : 'Pick a data set'}>
              They lie in the folders of their definitions.
            </Empty>
          </Panel>
        )}
      </Grid.Col>
    </Grid>
  );
}

function DataSet({ definition: { name, status, feeds } }: { definition: DefinitionView }) {
  const { name: set, columns, time } = must(status.dataSet, 'only definitions with a data set are listed');
  const fields = [...columns, ...(feeds ? [SENDER] : []), ARRIVAL];
  return (
    <PageTabs
      base={page`/data-sets/${name}`}
      tabs={{
        Data: <GridTab set={set} time={time} fields={fields} />,
        Chart: <ChartTab name={name} fields={fields} />,
        Excel: <ExcelTab set={set} />,
      }}
    />
  );
}
