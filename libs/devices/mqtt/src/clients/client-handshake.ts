import { randomUUID } from 'node:crypto';
import type { IConnectPacket } from 'mqtt-packet';
import { DAY_MS, errorText, TidegateError } from '#core/base';
import { isSameSecret } from '#core/credentials';
import type { ClientSessions, Fanout, OpenedClientSession } from '#devices/broker';
import type { PolicyEntity } from '#platform/access';
import type { Refusal } from '../handshake.js';
import { refusalOf, type Published } from '../messages.js';
import { ClientIntake, type ClientIntakeParts } from './client-intake.js';
import { ClientRights } from './client-rights.js';

/** A client that leaves a new session behind at each start must not fill its policy's limit for ever. */
export const LONGEST_SESSION_SECONDS = (90 * DAY_MS) / 1000;
const MAX_CLIENT_ID_BYTES = 256;

export interface HandshakeParts extends ClientIntakeParts {
  readonly sessions: ClientSessions;
  readonly fanout: Fanout;
}

/** A client that has given a policy's name and key. */
export interface ClientAdmission {
  readonly connect: IConnectPacket;
  readonly key: string;
  readonly rights: ClientRights;
  readonly intake: ClientIntake;
  readonly will: Published | undefined;
  readonly willDelaySeconds: number;
  readonly expirySeconds: number;
  readonly session: OpenedClientSession;
  /** These are where the log ended, if it has a session to go on with. */
  readonly ends: readonly number[];
}

export const opensPolicy = (key: string, { primaryKey, secondaryKey }: PolicyEntity): boolean =>
  [primaryKey, secondaryKey].some((known) => isSameSecret(key, known));

const proven = (refusal: Refusal['refusal'], reason: string): Refusal => ({
  refusal,
  code: 'unauthorized',
  reason,
  isProven: true,
});

/** Checks a CONNECT whose user name is that of the policy. It throws only when Postgres or Kafka cannot be asked. */
export async function admitClient(
  connect: IConnectPacket,
  policy: PolicyEntity,
  parts: HandshakeParts,
): Promise<ClientAdmission | Refusal> {
  const { clean = true, protocolVersion, properties, will: lastWords } = connect;
  const key = String(connect.password ?? '');
  if (!opensPolicy(key, policy))
    return { refusal: 'notAuthorized', code: 'unauthorized', reason: "The password is none of the policy's keys." };
  if (!policy.topics) return proven('notAuthorized', 'The policy has no topics, so it cannot sign in over MQTT.');
  if (connect.clientId === '' && !clean && protocolVersion !== 5)
    return proven('badClientId', 'A session that outlasts its connection needs a client id.');
  if (Buffer.byteLength(connect.clientId) > MAX_CLIENT_ID_BYTES || /\p{Cc}/u.test(connect.clientId))
    return proven('badClientId', `A client id has at most ${MAX_CLIENT_ID_BYTES} bytes, and no control character.`);

  const name = { policy: policy.name, clientId: connect.clientId || `auto-${randomUUID()}` };
  const rights = new ClientRights(name, policy.topics);
  const intake = new ClientIntake(name, rights, parts);
  let will;
  try {
    will = lastWords && intake.read(lastWords);
  } catch (error) {
    return proven('notAuthorized', `Its will was refused. ${refusalOf(error).reason}`);
  }

  const askedSeconds = protocolVersion === 5 ? Number(properties?.sessionExpiryInterval) || 0 : clean ? 0 : Infinity;
  const expirySeconds = Math.min(askedSeconds, LONGEST_SESSION_SECONDS);
  const willDelaySeconds = Math.min(Number(lastWords?.properties?.willDelayInterval) || 0, expirySeconds);
  const terms = { expirySeconds, willDelaySeconds };
  const storedWill = will && { envelope: will.envelope, base64: will.body.toString('base64') };
  // This comes first, so that no failure can leave a session on record as connected.
  const ends = clean ? [] : await parts.fanout.ends();
  try {
    const session = await parts.sessions.open({ ...name, ...terms, resumes: !clean, will: storedWill });
    return { connect, key, rights, intake, will, ...terms, session, ends };
  } catch (error) {
    if (error instanceof TidegateError && error.kind === 'full') return proven('overLimit', errorText(error));
    throw error;
  }
}
