// These checks follow a device: to the hub's name, its port and its certificate.
import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { isIP } from 'node:net';
import { checkServerIdentity, connect, type PeerCertificate } from 'node:tls';
import type { Hub, MqttTarget } from '#clients/local-stack';
import { errorText, plural, withinMs } from '#core/base';
import { fault, ok, patience, PATIENCE_MS, warning, type Finding } from './finding.js';

/** The hub renews its own certificate long before. */
const DAYS_WORTH_TELLING = 21;

export async function examineMqtt(hub: Hub): Promise<Finding[]> {
  const target = await hub.mqttTarget();
  return Promise.all([examineName(target.host), examineHandshake(target)]);
}

async function examineName(host: string): Promise<Finding> {
  const remedy = 'Set TIDEGATE_HOST to the name or address under which devices reach the hub.';
  if (['localhost', '127.0.0.1'].includes(host))
    return warning(
      'name',
      `The hub is called ${host}, so a device on another machine rejects its certificate.`,
      remedy,
    );
  if (isIP(host)) return ok('name', `The hub is ${host}.`);
  const resolving = lookup(host);
  const found = (await withinMs(PATIENCE_MS, resolving)) && (await resolving.catch(() => undefined));
  return found
    ? ok('name', `${host} is ${found.address}.`)
    : warning('name', `${host} does not resolve on this machine.`, `Add it to DNS. ${remedy}`);
}

async function examineHandshake({ url, host, ca }: MqttTarget): Promise<Finding> {
  const { hostname, port } = new URL(url);
  const socket = connect({
    host: hostname.replace(/^\[|]$/g, ''),
    port: Number(port || 8883),
    ca,
    // Nothing is sent, and a refused certificate is to be explained.
    rejectUnauthorized: false,
    checkServerIdentity: (_, certificate) => checkServerIdentity(host, certificate),
  });
  try {
    await once(socket, 'secureConnect', { signal: patience() });
    const refusal = socket.authorized ? undefined : String(socket.authorizationError);
    return judgeCertificate(url, socket.getPeerCertificate(), refusal, Date.now());
  } catch (error) {
    const why = (error as Error).name === 'AbortError' ? `no answer within ${PATIENCE_MS / 1000} s` : errorText(error);
    return fault(
      'MQTT',
      `No TLS handshake with ${url}: ${why}.`,
      'Check that device-gateway runs, and that no firewall closes the port.',
    );
  } finally {
    socket.destroy();
  }
}

export function judgeCertificate(
  url: string,
  { valid_to, subjectaltname = 'no name' }: Pick<PeerCertificate, 'valid_to' | 'subjectaltname'>,
  refusal: string | undefined,
  nowMs: number,
): Finding {
  const names = new Set(subjectaltname.split(', ').map((name) => name.replace(/^(DNS|IP Address):/, '')));
  const daysLeft = Math.floor((Date.parse(valid_to) - nowMs) / 86_400_000);
  const text = `${url} presents a certificate for ${[...names].join(', ')}`;
  if (daysLeft < 0) return fault('MQTT', `${text}, which expired on ${valid_to}.`, 'Renew it.');
  if (refusal)
    return fault(
      'MQTT',
      `${text}, which a device refuses: ${refusal}.`,
      'It must have the names of TIDEGATE_HOST, and come from the CA that `tidegate ca` prints.',
    );
  const lasting = `${text}, valid for ${plural(daysLeft, 'more day')}.`;
  return daysLeft < DAYS_WORTH_TELLING ? warning('MQTT', lasting, 'Renew it.') : ok('MQTT', lasting);
}
