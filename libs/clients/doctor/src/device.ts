// The hub's records are read, since signing in as the device would end its real connection.
import { ignoring, partsOf, type ConnectionView, type DisconnectCode, type HubClient } from '#core/api';
import { shellWord } from '#core/base';
import { fault, ok, patience, warning, type Finding } from './finding.js';

/** So many connections replaced within so long mean two devices, and not one on a bad network. */
const SHARED_ID = { replaced: 3, withinMs: 5 * 60_000 };

export async function examineDevice(hub: HubClient, id: string): Promise<Finding[]> {
  let enabledAtMs = -Infinity;
  // A module is shut out with its device.
  for (const identity of new Set([partsOf(id).deviceId, id])) {
    const found = await hub
      .call('GET /devices/:identity', { identity, signal: patience() })
      .catch(ignoring('not_found'));
    const run = (verb: string) => `\`tidegate device ${verb} ${shellWord(identity)}\``;
    if (!found) {
      const remedy = `See \`tidegate device list\`, or run ${run('create')}.`;
      return [fault(identity, 'It is not registered. Letter case counts.', remedy)];
    }
    const { status, statusReason } = found;
    if (status === 'disabled')
      return [fault(identity, `It is disabled${statusReason ? `: ${statusReason}` : '.'}`, `Run ${run('enable')}.`)];
    enabledAtMs = Math.max(enabledAtMs, Date.parse(found.statusUpdatedTime));
  }
  const connection = await hub.call('GET /api/devices/:identity/connection', { identity: id, signal: patience() });
  return [judgeConnection(id, connection, Date.now(), enabledAtMs)];
}

export function judgeConnection(
  id: string,
  { connected, disconnects }: Omit<ConnectionView, 'subscriptions'>,
  nowMs: number,
  enabledAtMs = -Infinity,
): Finding {
  const replaced = disconnects.filter(
    ({ code, at }) => code === 'replaced' && nowMs - Date.parse(at) < SHARED_ID.withinMs,
  );
  if (replaced.length >= SHARED_ID.replaced)
    return fault(
      id,
      `A new connection has replaced its open one ${replaced.length} times in ${SHARED_ID.withinMs / 60_000} minutes.`,
      'Two devices probably share this id. Register one for each.',
    );
  if (connected) return ok(id, 'It is connected.');
  const [last] = disconnects;
  if (!last)
    return warning(
      id,
      'No MQTT connection under this id has reached the hub, not even a refused one.',
      "Check the device's host, port and id, that it trusts the CA of `tidegate ca`, and that its clock is set. The gateway's log has failed handshakes and unknown ids.",
    );
  if (Date.parse(last.at) < enabledAtMs)
    return warning(id, 'It has not connected since it was enabled.', 'Check that it reconnects by itself.');
  const text = `It is not connected. At ${new Date(last.at).toISOString()}, ${last.code}: ${last.reason}`;
  const remedy = remediesFor(shellWord(id))[last.code];
  if (remedy) return fault(id, text, remedy);
  return warning(
    id,
    text,
    'The hub has refused it nothing since. Check its power and network, and that it reconnects by itself.',
  );
}

const FIRMWARE = 'Correct what its firmware sends: see docs/guide/devices.md.';

/** These are the reasons that will not pass by themselves. */
const remediesFor = (id: string): Partial<Record<DisconnectCode, string>> => ({
  unauthorized: `Compare its settings with those of \`tidegate device show ${id}\`, and check its clock.`,
  'token-expired': 'It must connect again with a new token or certificate. Check its clock.',
  'foreign-topic': 'Use its own topics, or give it a topic profile: see docs/guide/firmware.md.',
  'too-large': 'Send smaller messages, or raise TIDEGATE_MAX_MESSAGE_BYTES.',
  'invalid-event': FIRMWARE,
  protocol: FIRMWARE,
});
