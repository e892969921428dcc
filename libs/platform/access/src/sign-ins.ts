import { createHash, randomBytes } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { TidegateError } from '#core/base';
import { Database } from '#platform/postgres';
import { Policies } from './policies.js';
import type { PolicyEntity } from './policy.js';

export const SIGN_IN_SECONDS = { link: 15 * 60, session: 12 * 3600 };

/** One key of one policy. What rests on it ends with that key. */
interface Grant {
  readonly policy: string;
  readonly keyHash: Buffer;
}

const hashOf = (secret: string) => createHash('sha256').update(secret).digest();

const GRANT = 'policy, key_hash AS "keyHash"';

/** The console's sessions, and the one-time links that open one. Only the hashes of their secrets are stored. */
@Injectable()
export class SignIns {
  constructor(
    private readonly database: Database,
    private readonly policies: Policies,
  ) {}

  /** The caller must have shown that key. Returns the secret. */
  open(kind: keyof typeof SIGN_IN_SECONDS, policy: string, key: string): Promise<string> {
    return this.#store(kind, { policy, keyHash: hashOf(key) });
  }

  /** Uses the link up, and opens a session. */
  async redeem(code: string): Promise<{ secret: string; policy: PolicyEntity }> {
    const [grant] = await this.database.rows<Grant>(
      `DELETE FROM sign_ins WHERE secret_hash = $1 AND kind = 'link' AND expires_at > now() RETURNING ${GRANT}`,
      [hashOf(code)],
    );
    const policy = grant && (await this.#policyOf(grant));
    if (grant && policy) return { secret: await this.#store('session', grant), policy };
    throw new TidegateError('link.unauthorized', 'The link has been used, or has run out.', 'Ask for a new one.');
  }

  async authenticate(secret: string): Promise<PolicyEntity> {
    const [grant] = await this.database.rows<Grant>(
      `SELECT ${GRANT} FROM sign_ins WHERE secret_hash = $1 AND kind = 'session' AND expires_at > now()`,
      [hashOf(secret)],
    );
    const policy = grant && (await this.#policyOf(grant));
    if (policy) return policy;
    throw new TidegateError('session.unauthorized', 'The session has ended.', 'Sign in again.');
  }

  async close(secret: string): Promise<void> {
    await this.database.rows('DELETE FROM sign_ins WHERE secret_hash = $1', [hashOf(secret)]);
  }

  async sweep(): Promise<void> {
    await this.database.rows('DELETE FROM sign_ins WHERE expires_at < now()');
  }

  async #store(kind: keyof typeof SIGN_IN_SECONDS, { policy, keyHash }: Grant): Promise<string> {
    const secret = randomBytes(32).toString('base64url');
    await this.database.rows('INSERT INTO sign_ins VALUES ($1, $2, $3, $4, now() + make_interval(secs => $5))', [
      hashOf(secret),
      kind,
      policy,
      keyHash,
      SIGN_IN_SECONDS[kind],
    ]);
    return secret;
  }

  async #policyOf({ policy, keyHash }: Grant): Promise<PolicyEntity | undefined> {
    const policies = await this.policies.find([policy]);
    return policies.find(({ primaryKey, secondaryKey }) =>
      [primaryKey, secondaryKey].some((key) => hashOf(key).equals(keyHash)),
    );
  }
}
