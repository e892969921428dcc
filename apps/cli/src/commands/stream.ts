import { STREAM } from '#core/api';
import { parseExact, TidegateError } from '#core/base';
import { TELEMETRY, type EventView } from '#core/events';
import type { CliCommand, Run } from '../cli-command.js';
import { untilInterrupted } from '../interrupts.js';
import { KindCommand } from '../kind-command.js';
import { numberFrom } from '../option-values.js';
import { cell, fields, say, sayAside } from '../output.js';
import { dataOf } from '../server-events.js';

type Tailing = { readonly from?: string; readonly device?: string; readonly limit?: number };

export function addStreamCommands(program: CliCommand): void {
  program
    .query('tail [stream]', 'Show events as they arrive (default: telemetry)', '--device dev1')
    .option('--from <point>', 'earliest, latest or a time (default: latest)')
    .option('--device <id>', "only this device's events")
    .option('--limit <n>', 'stop after this many', numberFrom(1, 100_000))
    .run(tail);

  const stream = new KindCommand(program, STREAM, 'Manage streams', 'create alerts');
  stream
    .create('create <name>', 'Create a stream', 'alerts --retention-days 30')
    .option('--partitions <n>', 'fixed from now on (default: 4)', numberFrom(1, 1024))
    .option('--retention-days <n>', 'how long it keeps events (default: 7)', numberFrom(1, 36_500));
  stream.list('List the streams', '', {
    stream: 'name',
    partitions: 'partitions',
    'retention days': ({ retentionDays }) => retentionDays ?? 'for ever',
    definition: 'definition',
  });
  stream.show('Show a stream', 'telemetry', ({ etag, usedBy, ...members }) => fields(members));
  stream.delete('Delete a stream and its events', 'alerts');
}

async function tail({ hub, json, options: { device, ...range } }: Run<Tailing>, name = TELEMETRY): Promise<void> {
  const signal = untilInterrupted();
  const request = { name, query: { ...range, deviceId: device }, signal, headers: { accept: 'text/event-stream' } };
  const response = await hub.request('GET /api/streams/:name/events', request);
  sayAside(`Following ${name}. Press Ctrl-C to stop.`);
  try {
    for await (const text of dataOf(response)) {
      const { enqueuedTime, deviceId, topic, body, bodyBase64 } = parseExact(text) as EventView;
      const from = [deviceId, topic].flatMap((name) => (name ? cell(name) : [])).join(' ') || cell(undefined);
      say(json ? text : `${enqueuedTime} ${from} ${bodyBase64 ? `base64:${bodyBase64}` : cell(body)}`);
    }
  } catch {
    if (!signal.aborted)
      throw new TidegateError('hub.unavailable', 'The hub closed the connection.', 'See `tidegate status`.');
  }
}
