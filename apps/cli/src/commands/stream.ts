import type { Command } from 'commander';
import type { NewStream } from '#core/api';
import type { StreamEntity } from '#streams/streams';
import { route } from '../api-paths.js';
import { hubFor, noun, query, verb, type CommonOptions } from '../define.js';
import { deleting, withLossOption } from '../losses.js';
import { numberFrom } from '../option-values.js';
import { fields, show, table } from '../output.js';

export function addStreamCommands(program: Command): void {
  const stream = noun(program, 'stream', 'Manage streams', 'stream create alerts');

  query(stream, 'create <name>', 'Create a stream', 'stream create alerts --retention-days 30')
    .option('--partitions <n>', 'fixed from now on (default: 4)', numberFrom(1, 1024))
    .option('--retention-days <n>', 'how long it keeps events (default: 7)', numberFrom(1, 36_500))
    .action(async (name: string, options: CommonOptions & Partial<NewStream>) => {
      const body = { name, partitions: options.partitions, retentionDays: options.retentionDays };
      show(options, await hubFor(options).call('POST', '/api/streams', { body }), () => `Created stream ${name}.`);
    });

  query(stream, 'list', 'List the streams', 'stream list').action(async (options: CommonOptions) =>
    show(options, await hubFor(options).get<StreamEntity[]>('/api/streams'), (streams) =>
      table(streams, '', {
        stream: ({ name }) => name,
        partitions: ({ partitions }) => partitions,
        'retention days': ({ retentionDays }) => retentionDays ?? 'for ever',
        definition: ({ definition }) => definition,
      }),
    ),
  );

  query(stream, 'show <name>', 'Show a stream', 'stream show telemetry').action(
    async (name: string, options: CommonOptions) =>
      show(options, await hubFor(options).get<NewStream>(route`/api/streams/${name}`), fields),
  );

  withLossOption(verb(stream, 'delete <name>', 'Delete a stream and its events', 'stream delete alerts')).action(
    deleting('stream', (name) => route`/api/streams/${name}`),
  );
}
