import type { X509Certificate } from 'node:crypto';
import type { IConnectPacket } from 'mqtt-packet';
import { partsOf, type Disconnect } from '#core/api';
import { hubHosts, parseSasToken } from '#core/credentials';
import { isClientId } from '#devices/registry';
import type { Admission, Gateway } from './connection.js';
import { DeviceIntake } from './device-intake.js';
import { refusalOf } from './messages.js';
import type { PacketSocket } from './packet-socket.js';
import type { REFUSALS } from './reason-codes.js';
import { TopicRights } from './topic-rights.js';
import { mismatch, parseUserName } from './user-name.js';

export interface Refusal extends Disconnect {
  readonly refusal: keyof typeof REFUSALS;
  /** The device that it meant to be, if that is not its client id. */
  readonly identity?: string | undefined;
  /** The policy that it meant to sign in under. */
  readonly policy?: string;
  /** Only one who has proved who it is may hear the reason. */
  readonly isProven?: boolean;
}

/** What is known of a client before its CONNECT. */
export interface Caller {
  readonly socket: PacketSocket;
  readonly certificates: readonly X509Certificate[];
  readonly dialedAt: Date;
}

const notAuthorized = ({ fault, identity }: { fault: string; identity?: string }): Refusal => ({
  refusal: 'notAuthorized',
  code: 'unauthorized',
  reason: fault,
  identity,
});

/** Checks a CONNECT. It is `outdated` if the device has hung up or dialed again. It throws only when Postgres cannot be asked. */
export async function admit(
  connect: IConnectPacket,
  { socket, certificates, dialedAt }: Caller,
  gateway: Gateway,
): Promise<Admission | Refusal | 'outdated'> {
  const { authenticator, sessions, settings } = gateway;
  const { clientId, username = '', password = '' } = connect;
  const user = parseUserName(username, clientId, hubHosts(settings.host));
  const unfit = (refusal: Refusal['refusal'], reason: string): Refusal => ({
    refusal,
    code: 'protocol',
    reason,
    identity: user.identity,
  });
  if (connect.properties?.authenticationMethod !== undefined)
    return unfit('badAuthenticationMethod', 'The hub takes a password or a certificate, and no other method.');
  if (!isClientId(clientId) && user.identity !== username)
    return unfit('badClientId', 'The client id must be a device id.');
  if ('fault' in user) return notAuthorized(user);

  const { identity, modelId } = user;
  const token = parseSasToken(password.toString());
  const credentials = { clientId: identity, token, key: token ? undefined : password.toString(), certificates };
  const authentication = await authenticator.authenticate(credentials);
  if (authentication.kind === 'refused') return notAuthorized({ fault: authentication.reason, identity });
  if (clientId && clientId !== identity && !authentication.topicProfile)
    return { ...notAuthorized(mismatch(clientId, identity)), isProven: true };

  const rights = new TopicRights(identity, authentication.topicProfile);
  const { generationId, method } = authentication;
  const intake = new DeviceIntake({ ...partsOf(identity), generationId, method, modelId }, rights, gateway);
  let will;
  try {
    will = connect.will && intake.read(connect.will, ['iothub-MessageType', 'Will']);
  } catch (error) {
    const { code, reason } = refusalOf(error);
    return { ...notAuthorized({ fault: `Its will was refused. ${reason}`, identity }), code, isProven: true };
  }

  if (socket.isAbandoned) return 'outdated';
  // Last, since it ends the device's other connection.
  const session = await sessions.open(identity, { resumes: !connect.clean, modelId, dialedAt });
  return session ? { connect, credentials, authentication, rights, intake, will, session } : 'outdated';
}
