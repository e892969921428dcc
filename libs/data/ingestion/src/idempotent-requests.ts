import { createHash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import type { PostAnswer } from '#core/api';
import { TidegateError } from '#core/base';
import { Database, type Sql } from '#platform/postgres';
import type { Post } from './posted-events.js';

const KEPT_DAYS = 7;
const MAX_KEY_LENGTH = 255;

export interface IdempotentRequest {
  readonly id: string;
  readonly fingerprint: string;
}

export interface Try {
  readonly id: string;
  /** Only a retry has one. */
  readonly firstSentAtMs: number | undefined;
}

/** A key belongs to its `scope`, so that senders cannot clash. Nothing, if the request has no key. */
export function idempotentRequest(
  { headers, body }: Post,
  scope: unknown,
  options: object,
): IdempotentRequest | undefined {
  const key = headers['idempotency-key']?.join();
  if (key === undefined) return undefined;
  if (key === '' || key.length > MAX_KEY_LENGTH) {
    throw new TidegateError('input.invalid', `An Idempotency-Key has 1 to ${MAX_KEY_LENGTH} characters.`);
  }
  const hashOf = (value: unknown) => createHash('sha256').update(JSON.stringify(value));
  return {
    id: hashOf([scope, key]).digest('base64url').slice(0, 22),
    fingerprint: hashOf([options, headers['ce-source'], headers['ce-id']]).update(body).digest('base64url'),
  };
}

/** Remembers requests that came with an `Idempotency-Key`. */
@Injectable()
export class IdempotentRequests {
  constructor(private readonly database: Database) {}

  /** There is none unless an earlier try has stored everything. */
  async answerTo(request: IdempotentRequest): Promise<PostAnswer | undefined> {
    const [earlier] = await this.database.rows<{ fingerprint: string; answer: PostAnswer | null }>(
      'SELECT fingerprint, answer FROM idempotent_requests WHERE id = $1',
      [request.id],
    );
    if (earlier) assertSame(request, earlier);
    return earlier?.answer ? { ...earlier.answer, repeated: true } : undefined;
  }

  async begin(request: IdempotentRequest): Promise<Try> {
    const row = await this.database.row<{ fingerprint: string; startedAt: Date; tries: number }>(
      `INSERT INTO idempotent_requests AS known (id, fingerprint) VALUES ($1, $2)
       ON CONFLICT (id) DO UPDATE SET tries = known.tries + 1 RETURNING fingerprint, started_at AS "startedAt", tries`,
      [request.id, request.fingerprint],
    );
    assertSame(request, row);
    return { id: request.id, firstSentAtMs: row.tries > 1 ? row.startedAt.getTime() : undefined };
  }

  /** Returns false if another try has finished first. */
  async finish(sql: Sql, { id }: IdempotentRequest, answer: PostAnswer): Promise<boolean> {
    const statement = 'UPDATE idempotent_requests SET answer = $2 WHERE id = $1 AND answer IS NULL RETURNING id';
    return (await sql.rows(statement, [id, JSON.stringify(answer)])).length > 0;
  }

  async sweep(): Promise<void> {
    await this.database.rows('DELETE FROM idempotent_requests WHERE started_at < now() - make_interval(days => $1)', [
      KEPT_DAYS,
    ]);
  }
}

function assertSame(request: IdempotentRequest, earlier: { fingerprint: string }): void {
  if (earlier.fingerprint === request.fingerprint) return;
  throw new TidegateError(
    'request.conflict',
    'This Idempotency-Key came before with another body or other options.',
    'Use a new key for a new request.',
  );
}
