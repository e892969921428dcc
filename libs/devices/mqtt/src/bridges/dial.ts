import type { LookupAddress } from 'node:dns';
import net from 'node:net';
import tls from 'node:tls';
import type { IConnackPacket, IConnectPacket } from 'mqtt-packet';
import { DAY_MS } from '#core/base';
import type { HeldBridge } from '#devices/broker';
import { PacketSocket } from '../packet-socket.js';

export const KEEP_ALIVE_SECONDS = 15;
const ANSWER_MS = 15_000;
/** In MQTT 5, the other broker forgets the session of a bridge that was deleted after so long. */
const SESSION_SECONDS = (30 * DAY_MS) / 1000;
const OLD_PROTOCOL = [1, 0x84];
const WRONG_CREDENTIALS = [4, 5, 0x86, 0x87];

/** The other broker may not speak this version of MQTT. */
export class OtherVersion extends Error {}

export interface Dialed {
  /** It has read nothing behind the CONNACK yet. */
  readonly socket: PacketSocket;
  readonly connack: IConnackPacket;
}

/** Connects to those very addresses, and asks for the session that the bridge had. */
export function dial(
  { terms, clientId }: HeldBridge,
  { addresses, version, maxBytes }: { addresses: LookupAddress[]; version: 4 | 5; maxBytes: number },
  signal: AbortSignal,
): Promise<Dialed> {
  const { protocol, hostname, port } = new URL(terms.url);
  const isSecure = protocol === 'mqtts:';
  const host = hostname.replace(/^\[|\]$/g, '');
  const lookup: net.LookupFunction = (_host, _options, found) => found(null, addresses);
  const target = { host, port: Number(port) || (isSecure ? 8883 : 1883), lookup, noDelay: true };
  const stream = isSecure
    ? tls.connect({ ...target, ca: terms.ca, servername: net.isIP(host) ? undefined : host })
    : net.connect(target);

  return new Promise<Dialed>((resolve, reject) => {
    const fail = (error: Error) => {
      reject(error);
      stream.destroy();
    };
    const giveUp = () => fail(new Error(`No answer came within ${ANSWER_MS / 1000} s.`));
    const deadline = setTimeout(giveUp, ANSWER_MS);
    const settle = () => {
      clearTimeout(deadline);
      signal.removeEventListener('abort', giveUp);
    };
    signal.addEventListener('abort', giveUp);
    stream.once('close', settle);
    let isReached = false;
    const socket = new PacketSocket(
      stream,
      maxBytes,
      {
        onRead() {},
        onEnd: ({ reason }) => fail(new (isReached ? OtherVersion : Error)(reason)),
        onPacket(connack) {
          if (connack.cmd !== 'connack') return fail(new Error('It is no MQTT broker.'));
          const code = connack.reasonCode ?? connack.returnCode ?? 0;
          if (code !== 0) return fail(refusalOf(code));
          settle();
          socket.detach({ ...connect, properties: { maximumPacketSize: connack.properties?.maximumPacketSize } });
          resolve({ socket, connack });
        },
      },
      version,
    );
    socket.treatAsClient(maxBytes, { isBridge: true });
    const connect: IConnectPacket = {
      cmd: 'connect',
      protocolVersion: version,
      clientId,
      clean: false,
      keepalive: KEEP_ALIVE_SECONDS,
      username: terms.userName,
      password: terms.password === undefined ? undefined : Buffer.from(terms.password),
      // Told of our limit, the other broker would drop what is over it, and nobody would learn of that.
      properties: { sessionExpiryInterval: SESSION_SECONDS },
    };
    stream.once(isSecure ? 'secureConnect' : 'connect', () => {
      isReached = true;
      socket.send(connect);
    });
  });
}

function refusalOf(code: number): Error {
  if (OLD_PROTOCOL.includes(code)) return new OtherVersion('It refused the version of MQTT.');
  const cause = WRONG_CREDENTIALS.includes(code) ? 'the user name or password' : 'the connection';
  return new Error(`It refused ${cause}, with the code ${code}.`);
}
