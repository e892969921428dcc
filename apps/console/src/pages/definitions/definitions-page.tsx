import { Button } from '@mantine/core';
import { Braces } from 'lucide-react';
import { Link } from 'react-router';
import { useGet } from '../../api/queries';
import { useCan } from '../../api/session';
import { page } from '../../paths';
import { CREATING } from '../../ui/actions';
import { DataTable } from '../../ui/data-table';
import { days } from '../../ui/format';
import { Page, Panel, To } from '../../ui/page';
import { SearchBox, useSearch } from '../../ui/search-box';
import { Empty, Loaded } from '../../ui/states';
import Upgrades from './upgrades';

export default function DefinitionsPage() {
  const definitions = useGet('GET /api/definitions');
  const search = useSearch().toLowerCase();
  const actions = useCan('Manage') && (
    <Button component={Link} to={page`/new-definition`} {...CREATING}>
      New definition
    </Button>
  );
  return (
    <Page
      title="Event definitions"
      about="Typed events, which are checked as they come and can fill a data set."
      actions={actions}
    >
      <Upgrades />
      <Panel>
        <SearchBox label="Search definitions" />
        <Loaded from={definitions}>
          {(all) => (
            <DataTable
              label="Event definitions"
              rows={all.filter(({ name, folder, type, scope, owner }) =>
                [name, folder, type, scope, owner].join('\n').toLowerCase().includes(search),
              )}
              keyOf={({ name }) => name}
              empty={
                <Empty icon={Braces} title={search ? 'No definition matches' : 'No event definitions yet'}>
                  {!search && 'Paste a sample event, and the hub works out its properties.'}
                </Empty>
              }
              columns={[
                { title: 'Definition', cell: ({ name }) => <To to={page`/definitions/${name}`}>{name}</To> },
                { title: 'Folder', cell: ({ folder }) => folder },
                { title: 'Type', cell: ({ type }) => type },
                { title: 'Scope', cell: ({ scope }) => scope },
                { title: 'Retention', cell: ({ retentionDays }) => days(retentionDays) },
                {
                  title: 'Data set',
                  cell: ({ name, dataSet }) => (dataSet ? <To to={page`/data-sets/${name}`}>Open</To> : 'None'),
                },
              ]}
            />
          )}
        </Loaded>
      </Panel>
    </Page>
  );
}
