import { Button, Drawer, Group, Stack, Text, UnstyledButton } from '@mantine/core';
import { ChevronDown, ChevronRight, ListTree } from 'lucide-react';
import { useState } from 'react';
import { Link } from 'react-router';
import type { TopicView } from '#core/api';
import { hub } from '../../api/client';
import { useGet } from '../../api/queries';
import { useCan } from '../../api/session';
import { page } from '../../paths';
import { DeleteButton } from '../../ui/actions';
import { DataTable } from '../../ui/data-table';
import { Opener } from '../../ui/events';
import { bodyOf, brief, count, plural, textOf, time } from '../../ui/format';
import { Facts, Note, Page, Panel, To } from '../../ui/page';
import { SearchBox, useSearch } from '../../ui/search-box';
import { Empty, Loaded } from '../../ui/states';
import { TextBlock } from '../../ui/text-block';
import { rowsOf, type TopicRow } from './topic-rows';

const LIMIT = 2000;
/** With more topics than this, the tree begins closed below its first level. */
const ALL_OPEN_UP_TO = 60;

export default function TopicsPage() {
  const search = useSearch();
  const isFilter = /(^|\/)[+#](\/|$)/.test(search);
  const query = { filter: isFilter ? search : undefined, limit: LIMIT };
  const topics = useGet('GET /api/mqtt/topics', { query }, { everyMs: 4000, keepsLast: true });
  const [opened, open] = useState<string>();
  const message = topics.data?.find(({ topic }) => topic === opened);
  const matches = ({ topic }: TopicView) => isFilter || topic.toLowerCase().includes(search.toLowerCase());
  return (
    <Page title="Topics" about="Those that are retained or were in use lately, with their last values.">
      <Panel>
        <SearchBox label="Find a topic, or give a filter" />
        <Loaded from={topics}>
          {(all) => (
            <>
              {all.length === LIMIT && (
                <Note>These are {count(LIMIT)} of more. A filter such as plant/# shows others.</Note>
              )}
              <Tree topics={all.filter(matches)} onOpen={open} />
            </>
          )}
        </Loaded>
      </Panel>
      <Drawer opened={Boolean(message)} onClose={() => open(undefined)} title={<b>Last message</b>}>
        {message && <Message message={message} />}
      </Drawer>
    </Page>
  );
}

function Tree({ topics, onOpen }: { topics: readonly TopicView[]; onOpen: (topic: string) => void }) {
  const [chosen, setChosen] = useState<ReadonlyMap<string, boolean>>(new Map());
  const isOpen = ({ path, depth }: TopicRow) => chosen.get(path) ?? (topics.length <= ALL_OPEN_UP_TO || depth === 0);
  const nameOf = (row: TopicRow) => {
    const { path, name, depth, below, message } = row;
    const Arrow = isOpen(row) ? ChevronDown : ChevronRight;
    const toggle = () => setChosen(new Map(chosen).set(path, !isOpen(row)));
    return (
      <Group gap={4} wrap="nowrap" pl={depth * 18 + (below > 0 ? 0 : 20)}>
        {below > 0 && (
          <UnstyledButton aria-label={`Topics below ${path}`} aria-expanded={isOpen(row)} onClick={toggle} lh={0}>
            <Arrow size={16} />
          </UnstyledButton>
        )}
        {message ? <Opener onClick={() => onOpen(path)}>{name || '(empty)'}</Opener> : <b>{name || '(empty)'}</b>}
      </Group>
    );
  };
  const valueOf = ({ message, below }: TopicRow) =>
    message ? (
      <span className="mono">{brief(bodyOf(message))}</span>
    ) : (
      <Text span size="xs" c="dimmed">
        {plural(below, 'topic')}
      </Text>
    );
  return (
    <DataTable
      label="Topics"
      staysGrid
      rows={rowsOf(topics, isOpen)}
      keyOf={({ path }) => path}
      empty={
        <Empty icon={ListTree} title="No such topic is in use">
          Give a <To to={page`/policies`}>policy</To> topics, and any MQTT client can publish with its name and key.
        </Empty>
      }
      columns={[
        { title: 'Topic', cell: nameOf },
        { title: 'Last value', kind: 'wide', cell: valueOf },
        { title: 'Arrived', cell: ({ message }) => message && time(message.time) },
        { title: 'Retained', cell: ({ message }) => message?.retained && 'Yes' },
      ]}
    />
  );
}

function Message({ message }: { message: TopicView }) {
  const { topic, retained, sender, bytes } = message;
  const canManage = useCan('Manage');
  const clear = () => hub.call('DELETE /api/mqtt/retained', { query: { filter: topic } });
  return (
    <Stack>
      <Facts
        of={{
          Arrived: time(message.time),
          From: sender,
          Size: plural(bytes, 'byte'),
          Retained: retained ? 'Yes' : 'No',
        }}
      />
      <TextBlock label="Topic" text={topic} />
      <TextBlock label="Payload" text={textOf(bodyOf(message))} />
      {canManage && (
        <Group gap="xs">
          {!/^devices\/[^/]*\/(messages|modules)\//.test(topic) && (
            <Button component={Link} to={page`/new-decoder?topic=${topic}`}>
              Propose a decoder and a data set
            </Button>
          )}
          {retained && (
            <DeleteButton label="Clear" what="its retained message" remove={clear}>
              New subscribers no longer get it. The stream keeps it.
            </DeleteButton>
          )}
        </Group>
      )}
    </Stack>
  );
}
