import { Batcher } from '#clients/files';
import { clientIdOf, type HubClient } from '#core/api';
import { exactJson, groupBy, must, TidegateError } from '#core/base';
import { LINES_A_ROUND, refusalOf, type Entry, type Refusal } from '#core/registry-files';

/** Sends entries that name no identity twice. The hub takes all but those that are returned. */
export async function sendEntries(
  hub: HubClient,
  entries: readonly Entry[],
  maxBytes: number,
): Promise<Map<Entry, Refusal>> {
  const batcher = new Batcher<Entry>(LINES_A_ROUND, maxBytes);
  const full = entries.map((entry) => batcher.add(entry, Buffer.byteLength(exactJson(entry))));
  const refusals = new Map<Entry, Refusal>();
  for (const batch of [...full.filter((batch) => batch !== undefined), batcher.take()])
    for (const [entry, refusal] of await sendBatch(hub, batch)) refusals.set(entry, refusal);
  return refusals;
}

async function sendBatch(hub: HubClient, entries: readonly Entry[]): Promise<Map<Entry, Refusal>> {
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
  const refusals = await sendBatch(hub, rest);
  for (const [entry, own] of faults) refusals.set(must(entry, 'the hub refuses only what was sent'), refusalOf(own));
  return refusals;
}
