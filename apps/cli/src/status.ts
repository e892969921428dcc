import { DataFolder, readRunningStack, stackStatus } from '#clients/local-stack';
import type { Overview } from '#core/api';
import { plainText, plural } from '#core/base';
import { hubFor, settingsFor, type CommonOptions } from './define.js';
import { ask } from './doctor/ask.js';
import { notRunning } from './hub-client.js';
import { fields, show, table } from './output.js';

interface Waiting {
  readonly kind: string;
  readonly name: string;
  readonly problem: string;
}

/** A hub that takes events is ready, even while some of its work waits. */
export async function showStatus(options: CommonOptions): Promise<void> {
  const status = await (settingsFor(options).url ? remoteStatus(options) : localStatus(options));
  const { ready, apiUrl, host, ports } = status;
  const waiting = ready ? await waitingWork(options) : [];
  const readiness = waiting.length > 0 ? `ready, but with ${plural(waiting.length, 'problem')}` : 'ready';
  show(options, { ...status, waiting }, () =>
    [
      fields({
        Status: ready ? readiness : 'not ready',
        API: apiUrl,
        Devices: `mqtts://${host}:${ports.mqtts}`,
        ...('caFile' in status && { CA: status.caFile }),
      }),
      waiting.map(({ kind, name, problem }) => `The ${kind} ${name} is waiting. ${plainText(problem, 600)}`).join('\n'),
      table('services' in status ? status.services : [], '', {
        service: ({ name }) => name,
        pid: ({ pid }) => pid,
        ready: (row) => (row.ready ? 'yes' : 'no'),
      }),
    ]
      .filter(Boolean)
      .join('\n\n'),
  );
  if (!ready) process.exitCode = 1;
}

function localStatus(options: CommonOptions) {
  const folder = new DataFolder(settingsFor(options).data);
  const running = readRunningStack(folder);
  if (!running) throw notRunning(folder);
  return stackStatus(running);
}

async function remoteStatus(options: CommonOptions) {
  const hub = hubFor(options);
  const { host, ports } = await hub.address();
  const ready = await hub.get('/health').then(
    () => true,
    () => false,
  );
  return { ready, apiUrl: hub.url, host, ports, ownerConnectionString: settingsFor(options).connectionString };
}

/** Not every policy may see it, and the rest of the status holds without it. */
async function waitingWork(options: CommonOptions): Promise<Waiting[]> {
  const { consumers } = await ask<Overview>(hubFor(options), '/api/overview').catch(() => ({ consumers: [] }));
  return consumers.flatMap(({ kind, name, problem }) => (problem ? { kind, name, problem } : []));
}
