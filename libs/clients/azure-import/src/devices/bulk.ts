import { clientIdOf, type HubClient } from '#core/api';
import { groupBy, must, sentence, TidegateError } from '#core/base';
import type { Entry } from '#core/registry-files';

export interface Refusal {
  /** It has Azure's name for the fault, if the entry was well formed. */
  readonly code?: string;
  readonly reason: string;
}

/** Sends entries that name no identity twice. The hub takes all but those that are returned. */
export async function sendEntries(hub: HubClient, entries: readonly Entry[]): Promise<Map<Entry, Refusal>> {
  if (entries.length === 0) return new Map();
  const { errors, detail } = await hub.call('POST /devices', { body: entries, expecting: 400 });
  if (errors) {
    const byId = new Map(entries.map((entry) => [clientIdOf(entry.id, entry.moduleId), entry]));
    return new Map(
      errors.map(({ deviceId, moduleId, errorCode: code, errorStatus: reason }) => [
        must(byId.get(clientIdOf(deviceId, moduleId)), 'the hub refuses only what was sent'),
        { code, reason },
      ]),
    );
  }

  // One malformed entry fails the request, so the hub is asked which they are.
  const drafts = entries.map((body) => ({ kind: 'device', body }));
  const faults = groupBy(await hub.call('POST /api/checks', { body: drafts }), ({ index }) => entries[index]);
  if (faults.size === 0) throw new TidegateError('request.invalid', detail ?? 'The hub refused the devices.');
  const rest = entries.filter((entry) => !faults.has(entry));
  const refusals = await sendEntries(hub, rest);
  for (const [entry, own] of faults) {
    const reasons = own.map(({ path, message }) =>
      sentence(path.length > 0 ? `${path.join('.')}: ${message}` : message),
    );
    refusals.set(must(entry, 'the hub refuses only what was sent'), { reason: reasons.join(' ') });
  }
  return refusals;
}
