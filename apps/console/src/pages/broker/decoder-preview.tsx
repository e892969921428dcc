import { Text } from '@mantine/core';
import type { DecoderPreview } from '#core/api';
import type { JsonObject } from '#core/base';
import { DataTable } from '../../ui/data-table';
import { brief } from '../../ui/format';
import { Empty, Warning } from '../../ui/states';

const COLUMNS_SHOWN = 12;

/** Shows the events as the rows that they would be, and what is none. */
export function PreviewResults({ results }: Pick<DecoderPreview, 'results'>) {
  const events = results.flatMap((result) => result.events);
  // The time is wide, and would push the values out of sight.
  const names = [...new Set(events.flatMap(Object.keys))]
    .slice(0, COLUMNS_SHOWN)
    .sort((a, b) => Number(a === 'time') - Number(b === 'time'));
  return (
    <>
      {results
        .filter(({ fault }) => fault)
        .slice(0, 3)
        .map(({ topic, fault }) => (
          <Warning key={topic}>
            <span className="mono">{topic}</span>: {fault}
          </Warning>
        ))}
      <DataTable
        label="Decoded events"
        staysGrid
        rows={events.slice(0, 50)}
        keyOf={(_, index) => index}
        empty={<Empty title="No events">It makes none of the latest messages on its topics.</Empty>}
        columns={names.map((title) => ({
          title,
          cell: (event: JsonObject) => <span className="mono">{brief(event[title])}</span>,
        }))}
      />
      {results.map(
        ({ topic, isOnline }) =>
          isOnline !== undefined && (
            <Text key={topic} size="sm">
              <span className="mono">{topic}</span> says that the device is {isOnline ? 'online' : 'offline'}.
            </Text>
          ),
      )}
    </>
  );
}
