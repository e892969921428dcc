import type { HubLimits } from '#core/api';
import { batchesOf } from '../batches.js';
import { check } from '../checks.js';
import type { HubClient } from '../hub-client.js';
import type { Fault, Path } from './faults.js';
import type { Change } from './plan.js';

/** Where the file's words differ from the API's. */
const FILE_WORDS: readonly (readonly [api: RegExp, member: string])[] = [
  [/^(authentication\.symmetricKey\.)?primaryKey$/, 'key'],
  [/\.secondaryKey$/, 'secondaryKey'],
  [/\.primaryThumbprint$/, 'thumbprint'],
  [/\.secondaryThumbprint$/, 'secondaryThumbprint'],
  [/^topicProfile\.topic$/, 'topic'],
  [/^topicProfile/, 'profile'],
  [/^moduleId$/, 'id'],
];

function inFileWords(path: Path): Path {
  const member = FILE_WORDS.find(([api]) => api.test(path.join('.')))?.[1];
  return member ? [member] : path;
}

/** What the hub says against the things that would be written. */
export async function faultsByHub(hub: HubClient, changes: readonly Change[], limits: HubLimits): Promise<Fault[]> {
  const writes = changes.filter((change) => change.action !== 'delete');
  const faults: Fault[] = [];
  for (const batch of batchesOf(writes, ({ body }) => body, limits)) {
    for (const { index, path, message } of await check(
      hub,
      batch.map(({ kind, body }) => ({ kind, body })),
    ))
      faults.push({ path: [...batch[index]!.path, ...inFileWords(path)], message });
  }
  return faults;
}
