import type { IConnectPacket } from 'mqtt-packet';
import { parseSasToken } from '#credentials';
import { DeviceId, type DeviceAuthenticator, type DeviceSessions, type Disconnect } from '#devices';
import type { Admission } from './connection.js';
import { Messages } from './messages.js';
import { parseUserName } from './topics.js';

export const RETURN_CODE = { badProtocol: 1, badClientId: 2, unavailable: 3, notAuthorized: 5 } as const;

export interface Refusal extends Disconnect {
  readonly returnCode: number;
  /** The device that it meant to be, if that is not its client id. */
  readonly namedDevice?: string;
}

interface Registry {
  readonly authenticator: DeviceAuthenticator;
  readonly sessions: DeviceSessions;
  readonly hosts: readonly string[];
  readonly maxMessageBytes: number;
}

const notAuthorized = (reason: string): Refusal => ({
  returnCode: RETURN_CODE.notAuthorized,
  code: 'unauthorized',
  reason,
});

/** Judges a CONNECT. It throws only when Postgres cannot be asked. */
export async function admit(
  connect: IConnectPacket,
  { authenticator, sessions, hosts, maxMessageBytes }: Registry,
): Promise<Admission | Refusal> {
  const { clientId: deviceId, protocolVersion, username = '', password = '' } = connect;
  if (protocolVersion !== 4) {
    const reason = `It spoke MQTT ${protocolVersion === 3 ? '3.1' : protocolVersion}, and the hub speaks 3.1.1.`;
    return { returnCode: RETURN_CODE.badProtocol, code: 'protocol', reason };
  }
  if (!DeviceId.safeParse(deviceId).success) {
    return { returnCode: RETURN_CODE.badClientId, code: 'protocol', reason: 'The client id must be a device id.' };
  }
  const user = parseUserName(username, deviceId, hosts);
  if ('fault' in user) return { ...notAuthorized(user.fault), namedDevice: user.namedDevice };
  const token = parseSasToken(password.toString());
  if (!token) return notAuthorized('The password is not a SAS token. `tidegate device token` prints one.');

  const credentials = { deviceId, token };
  const verdict = (await authenticator.judge([credentials]))[0]!;
  if (verdict.kind === 'refused') return notAuthorized(verdict.reason);
  const { generationId } = verdict;
  const messages = new Messages(
    { ...user, deviceId, generationId, scope: token.policy ? 'hub' : 'device' },
    maxMessageBytes,
  );
  const will = connect.will && messages.toRecord(connect.will, ['iothub-MessageType', 'Will']);
  if (will && 'code' in will) return { ...notAuthorized(`Its will was refused. ${will.reason}`), code: will.code };

  // Last, since it ends the device's other connection.
  const session = await sessions.open(deviceId, !connect.clean);
  return { connect, credentials, generationId, messages, will, ...session };
}
