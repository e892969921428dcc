import { plural } from '#core/base';
import type { ExportedIdentity } from '#devices/registry';
import type { HubClient } from '../hub-client.js';
import { say } from '../output.js';
import { Progress } from '../progress.js';
import { writeWhole } from '../write-whole.js';

/** To standard output, if no file is given. */
export async function exportRegistry(hub: HubClient, file: string | undefined): Promise<void> {
  const progress = new Progress('Exporting', undefined, 'devices');
  const counts = { devices: 0, modules: 0 };
  async function* lines() {
    for await (const page of hub.pages<ExportedIdentity>('GET', '/api/registry')) {
      for (const { moduleId } of page) counts[moduleId ? 'modules' : 'devices']++;
      if (file) progress.show(counts.devices);
      yield page.map((identity) => `${JSON.stringify(identity)}\n`).join('');
    }
  }
  await writeWhole(file, lines(), { mode: 0o600 }).finally(() => progress.end());
  if (file === undefined) return;
  say(
    `Wrote ${plural(counts.devices, 'device')} and ${plural(counts.modules, 'module')} to ${file}. It holds their keys.`,
  );
}
