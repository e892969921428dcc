import { Readable } from 'node:stream';
import type { HubClient } from '#core/api';
import { exactJson } from '#core/base';
import { writeWhole } from '../write-whole.js';

/** Prints the hub as a hub file. The values of its secrets go only to `secretsFile`, which only its owner can read. */
export async function exportHub(hub: HubClient, secretsFile: string | undefined): Promise<void> {
  const { writeYaml } = await import('./yaml-source.js');
  const { file, secrets } = await hub.call('GET /api/export', { query: { secrets: secretsFile !== undefined } });
  if (secrets) await writeWhole(secretsFile, Readable.from([`${exactJson(secrets, '  ')}\n`]), { mode: 0o600 });
  await writeWhole(undefined, Readable.from([writeYaml(file)]));
}
