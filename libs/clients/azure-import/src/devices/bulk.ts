import { groupBy, TidegateError } from '#core/base';
import { clientIdOf } from '../api-paths.js';
import { check, sentence } from '../checks.js';
import type { HubClient } from '../hub-client.js';
import type { Entry } from './registry-line.js';

export interface Refusal {
  readonly index: number;
  /** Azure's name for it, if the entry was well formed. */
  readonly code?: string;
  readonly reason: string;
}

interface BulkAnswer {
  readonly errors?: readonly { deviceId: string; moduleId?: string; errorCode: string; errorStatus: string }[];
  readonly detail?: string;
}

/** Sends entries that name no identity twice. The hub takes all but those that are returned. */
export async function sendEntries(hub: HubClient, entries: readonly Entry[]): Promise<Refusal[]> {
  if (entries.length === 0) return [];
  const { errors, detail } = await hub.call<BulkAnswer>('POST', '/devices', { body: entries, expecting: 400 });
  if (errors) {
    const indexes = new Map(entries.map(({ id, moduleId }, index) => [clientIdOf(id, moduleId), index]));
    return errors.map(({ deviceId, moduleId, errorCode: code, errorStatus: reason }) => ({
      index: indexes.get(clientIdOf(deviceId, moduleId))!,
      code,
      reason,
    }));
  }

  // One malformed entry fails the request, so the hub is asked which they are.
  const faults = await check(
    hub,
    entries.map((body) => ({ kind: 'device', body })),
  );
  if (faults.length === 0) throw new TidegateError('request.invalid', detail ?? 'The hub refused the devices.');
  const malformed = groupBy(faults, ({ index }) => index);
  const rest = [...entries.keys()].filter((index) => !malformed.has(index));
  const refusals = await sendEntries(
    hub,
    rest.map((index) => entries[index]!),
  );
  return [
    ...[...malformed].map(([index, own]) => ({
      index,
      reason: own
        .map(({ path, message }) => sentence(path.length > 0 ? `${path.join('.')}: ${message}` : message))
        .join(' '),
    })),
    ...refusals.map((refusal) => ({ ...refusal, index: rest[refusal.index]! })),
  ];
}
