import type { IConnectPacket } from 'mqtt-packet';
import { isSameSecret } from '#core/credentials';
import type { Policies, PolicyEntity } from '#platform/access';
import type { Passwords } from '../passwords.js';

/** It has a test that can be repeated when the policy changes, or else a fault. */
export interface SignIn {
  readonly policy: PolicyEntity;
  readonly isOpenedBy?: (policy: PolicyEntity) => boolean;
  readonly fault?: string;
}

const userNameOf = ({ name, userName = name }: PolicyEntity) => userName;

/** A client gives a policy's name and key, or its user name and password. Gives nothing if it names no policy. */
export async function signIn(
  { username = '', password: bytes }: IConnectPacket,
  address: string,
  policies: Policies,
  passwords: Passwords,
): Promise<SignIn | undefined> {
  const secret = String(bytes ?? '');
  const found = await policies.findForUser(username);
  const hasKey = ({ primaryKey, secondaryKey }: PolicyEntity) =>
    [primaryKey, secondaryKey].some((key) => isSameSecret(secret, key));
  const named = found.find(({ name }) => name === username);
  if (named && hasKey(named)) return { policy: named, isOpenedBy: hasKey };

  const policy = found.find((each) => each.password && userNameOf(each) === username);
  if (!policy?.password) return named && { policy: named, fault: "The password is none of the policy's keys." };
  const fault = await passwords.faultOf(secret, policy.password, address);
  if (fault) return { policy, fault };
  return { policy, isOpenedBy: (now) => now.password === policy.password && userNameOf(now) === username };
}
