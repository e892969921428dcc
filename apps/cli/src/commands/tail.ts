import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import type { Command } from 'commander';
import { parseExact, TidegateError } from '#core/base';
import type { EventView } from '#core/events';
import { queryString, route } from '../api-paths.js';
import { hubFor, query, type CommonOptions } from '../define.js';
import { untilInterrupted } from '../interrupts.js';
import { numberFrom } from '../option-values.js';
import { cell, say } from '../output.js';

interface TailOptions extends CommonOptions {
  readonly from?: string;
  readonly device?: string;
  readonly limit?: number;
}

export function addTailCommand(program: Command): void {
  query(program, 'tail [stream]', 'Show events as they arrive (default: telemetry)', 'tail --device dev1')
    .option('--from <point>', 'earliest, latest or a time (default: latest)')
    .option('--device <id>', "only this device's events")
    .option('--limit <n>', 'stop after this many', numberFrom(1, 100_000))
    .action((name: string | undefined, options: TailOptions) => tail(name ?? 'telemetry', options));
}

async function tail(stream: string, options: TailOptions): Promise<void> {
  const { from, device: deviceId, limit, json } = options;
  const signal = untilInterrupted();
  const path = route`/api/streams/${stream}/events` + queryString({ from, deviceId, limit });
  const response = await hubFor(options).request('GET', path, { signal, headers: { accept: 'text/event-stream' } });
  console.error(`Following ${stream}. Press Ctrl-C to stop.`);
  try {
    for await (const line of createInterface(Readable.fromWeb(response.body!))) {
      if (!line.startsWith('data: ')) continue;
      const text = line.slice('data: '.length);
      const { enqueuedTime, deviceId, body, bodyBase64 } = parseExact(text) as EventView;
      say(json ? text : `${enqueuedTime} ${cell(deviceId)} ${bodyBase64 ? `base64:${bodyBase64}` : cell(body)}`);
    }
  } catch {
    if (!signal.aborted)
      throw new TidegateError('hub.unavailable', 'The hub closed the connection.', 'See `tidegate status`.');
  }
}
