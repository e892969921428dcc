import { Anchor, Drawer, Stack } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import type { EventView } from '#core/events';
import { EVENTS_A_SECOND, type Tail } from '../api/tail';
import { page } from '../paths';
import { DataTable, type TableColumn } from './data-table';
import { bodyOf, brief, count, textOf, time } from './format';
import { Facts, To } from './page';
import { Loaded, Warning } from './states';
import { TextBlock } from './text-block';

export function EventDetail({ event }: { event: EventView }) {
  const { enqueuedTime, deviceId, partition, offset, properties, systemProperties } = event;
  return (
    <Stack>
      <Facts
        of={{
          Arrived: time(enqueuedTime),
          Device: deviceId && <To to={page`/devices/${deviceId}`}>{deviceId}</To>,
          Partition: partition,
          Offset: count(offset),
        }}
      />
      <TextBlock label="Body" text={textOf(bodyOf(event), 2)} />
      <TextBlock label="Properties" text={textOf(properties, 2)} />
      <TextBlock label="System properties" text={textOf(systemProperties, 2)} />
    </Stack>
  );
}

export const Opener = ({ onClick, children }: { onClick: () => void; children: ReactNode }) => (
  <Anchor component="button" type="button" onClick={onClick}>
    {children}
  </Anchor>
);

const pairsOf = ({ properties }: EventView) => Object.entries(properties).map((pair) => pair.join('='));

interface Listing {
  readonly empty: ReactNode;
  readonly hidesDevice?: boolean;
  readonly maxHeight?: number | string;
}

export function EventTable({ events, hidesDevice, ...table }: Listing & { events: readonly EventView[] }) {
  const [open, setOpen] = useState<EventView>();
  const columns: (TableColumn<EventView> | false)[] = [
    { title: 'Arrived', cell: (event) => <Opener onClick={() => setOpen(event)}>{time(event.enqueuedTime)}</Opener> },
    !hidesDevice && events.some(({ deviceId }) => deviceId) && { title: 'Device', cell: ({ deviceId }) => deviceId },
    { title: 'Body', kind: 'wide', cell: (event) => <span className="mono">{brief(bodyOf(event))}</span> },
    events.some((event) => pairsOf(event).length > 0) && {
      title: 'Properties',
      cell: (event) => <span className="mono">{brief(pairsOf(event).join(' '))}</span>,
    },
  ];
  return (
    <div className="lines">
      <DataTable
        label="Events"
        rows={events}
        keyOf={({ partition, offset }) => `${partition}/${offset}`}
        columns={columns.filter((column) => column !== false)}
        {...table}
      />
      <Drawer opened={Boolean(open)} onClose={() => setOpen(undefined)} title={<b>Event</b>}>
        {open && <EventDetail event={open} />}
      </Drawer>
    </div>
  );
}

const ROWS = 60;

export function TailTable({ tail: { events, error, isSampling }, ...listing }: Listing & { tail: Tail }) {
  return (
    <Loaded from={{ data: events, error }}>
      {(all) => (
        <>
          {isSampling && (
            <Warning>
              Sampling: some seconds had more than {EVENTS_A_SECOND} events, and only so many of each are shown.
            </Warning>
          )}
          <EventTable events={all.slice(0, ROWS)} {...listing} />
        </>
      )}
    </Loaded>
  );
}
