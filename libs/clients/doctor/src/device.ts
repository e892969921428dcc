// The hub's records are read, since signing in as the device would end its real connection.
import type { ConnectionView, Identity } from '#core/api';
import { deviceIdOf, identityRoute } from '../api-paths.js';
import { ignoring, type HubClient } from '../hub-client.js';
import { shellWord } from '../output.js';
import { ask } from './ask.js';
import { fault, ok, warning, type Finding } from './finding.js';

type Disconnect = ConnectionView['disconnects'][number];

/** So many connections replaced within so long mean two devices, and not one on a bad network. */
const SHARED_ID = { replaced: 3, withinMs: 5 * 60_000 };

export async function examineDevice(hub: HubClient, id: string): Promise<Finding[]> {
  // A module is shut out with its device.
  for (const each of new Set([deviceIdOf(id), id])) {
    const identity = await ask<Identity>(hub, identityRoute('/devices', each)).catch(ignoring('not_found'));
    if (!identity)
      return [
        fault(
          each,
          'It is not registered. Letter case counts.',
          `See \`tidegate device list\`, or run \`tidegate device create ${shellWord(each)}\`.`,
        ),
      ];
    if (identity.status === 'disabled')
      return [
        fault(
          each,
          `It is disabled${identity.statusReason ? `: ${identity.statusReason}` : '.'}`,
          `Run \`tidegate device enable ${shellWord(each)}\`.`,
        ),
      ];
  }
  return [judgeConnection(id, await ask(hub, `${identityRoute('/api/devices', id)}/connection`), Date.now())];
}

export function judgeConnection(
  id: string,
  { connected, disconnects }: Omit<ConnectionView, 'subscriptions'>,
  nowMs: number,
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
  const text = `It is not connected. At ${new Date(last.at).toISOString()}, ${last.code}: ${last.reason}`;
  const { isFault, remedy } = adviceOn(last, shellWord(id));
  return (isFault ? fault : warning)(id, text, remedy);
}

function adviceOn({ code }: Disconnect, id: string): { isFault: boolean; remedy: string } {
  const mend = (remedy: string) => ({ isFault: true, remedy });
  switch (code) {
    case 'unauthorized':
      return mend(`Compare its settings with those of \`tidegate device show ${id}\`, and check its clock.`);
    case 'token-expired':
      return mend('It must connect again with a new token or certificate. Check its clock.');
    case 'foreign-topic':
      return mend('Use its own topics, or give it a topic profile: see docs/guide/firmware.md.');
    case 'too-large':
      return mend('Send smaller messages, or raise TIDEGATE_MAX_MESSAGE_BYTES.');
    case 'invalid-event':
    case 'protocol':
      return mend('Correct what its firmware sends: see docs/guide/devices.md.');
    default:
      return {
        isFault: false,
        remedy: 'The hub has refused it nothing since. Check its power and network, and that it reconnects by itself.',
      };
  }
}
