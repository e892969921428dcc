import { Inject, Injectable } from '@nestjs/common';
import { z } from 'zod';
import { DeviceId, type DeadLetterView } from '#core/api';
import { lastOf, ResourceName, TidegateError, wholeNumber } from '#core/base';
import { deviceIdOf, eventViewJson, type EventView, type LogRecord } from '#core/events';
import { Database, type Sql } from '#platform/postgres';
import { Settings } from '#platform/settings';
import type { Replay } from '#streams/leases';
import { ConsumerGroups } from './consumer-groups.js';
import { LEASES_CHANNEL } from './group.js';

export const DeadLetterQuery = z.strictObject({
  consumerGroup: ResourceName.optional(),
  deviceId: DeviceId.optional(),
  contains: z
    .string()
    .max(128)
    .regex(/^[^\0]*$/, 'Expected no zero byte')
    .optional()
    .describe('Part of the reason, in any letter case, or of the body, exactly.'),
  after: wholeNumber(0).default(0).describe('The last id of the page before.'),
  limit: wholeNumber(1, 100_000).default(1000),
});
export type DeadLetterQuery = z.output<typeof DeadLetterQuery>;

export const DeadLetterSelection = z.strictObject({ consumerGroup: ResourceName });
export type DeadLetterSelection = z.output<typeof DeadLetterSelection>;

interface DeadLetter {
  readonly about: Omit<DeadLetterView, keyof EventView>;
  readonly record: LogRecord;
  readonly parts: Replay['parts'];
}

/** Bodies can be large, so they are read a few at a time. */
const PAGE = 100;

export async function selectDeadLetters(
  sql: Sql,
  condition: string,
  parameters: unknown[],
  limit = PAGE,
): Promise<DeadLetter[]> {
  const rows = await sql.rows<LogRecord & DeadLetter['about'] & { arrivedAt: Date; parts: string[] | null }>(
    `SELECT letter.id, name AS "consumerGroup", reason, replay AS replaying, parts,
            letter.stream, partition, log_offset AS "offset", arrived_at AS "arrivedAt", key, headers, body
     FROM dead_letters letter JOIN consumer_groups ON consumer_groups.id = group_id
     WHERE ${condition} ORDER BY letter.id LIMIT ${limit}`,
    parameters,
  );
  return rows.map(({ id, consumerGroup, reason, replaying, arrivedAt, parts, ...record }) => ({
    parts,
    about: { id, consumerGroup, stream: record.stream, reason, replaying },
    record: { ...record, arrivalMs: arrivedAt.getTime() },
  }));
}

/** Postgres cannot decode the headers, so it only passes over those that lack the device's id altogether. */
const LISTED = `($1::bigint IS NULL OR group_id = $1) AND letter.id > $2
  AND ($3::text IS NULL OR position(convert_to($3, 'UTF8') IN headers) > 0)
  AND ($4::text IS NULL OR strpos(lower(reason), lower($4)) > 0 OR position(convert_to($4, 'UTF8') IN body) > 0)`;

type Target = { id: number } | DeadLetterSelection;

/** Events that a group could not use, as users see them. */
@Injectable()
export class DeadLetters {
  constructor(
    private readonly database: Database,
    private readonly groups: ConsumerGroups,
    @Inject(Settings) private readonly settings: Settings,
  ) {}

  /** Oldest first. Each is a `DeadLetterView` on one line. */
  async list(query: DeadLetterQuery): Promise<AsyncGenerator<{ data: string[] }>> {
    return this.#pages(query.consumerGroup ? (await this.groups.get(query.consumerGroup)).id : null, query);
  }

  async get(id: number): Promise<string> {
    return this.#view(await this.#get(id));
  }

  /** Hands them to their own group again. Each leaves the list once that has dealt with it. */
  async replay(target: Target): Promise<number> {
    const count = await this.#apply('UPDATE dead_letters SET replay = true', target);
    await this.database.notify(LEASES_CHANNEL);
    return count;
  }

  delete(target: Target): Promise<number> {
    return this.#apply('DELETE FROM dead_letters', target);
  }

  async #get(id: number): Promise<DeadLetter> {
    const [letter] = await selectDeadLetters(this.database, 'letter.id = $1', [id]);
    if (letter) return letter;
    throw new TidegateError('dead_letter.not_found', `There is no dead letter ${id}.`);
  }

  #view({ record, about }: DeadLetter): string {
    return eventViewJson(record, this.settings.maxJsonDepth, about);
  }

  async #apply(statement: string, target: Target): Promise<number> {
    const [column, value] =
      'id' in target
        ? ['id', (await this.#get(target.id)).about.id]
        : ['group_id', (await this.groups.get(target.consumerGroup)).id];
    return this.database.value(
      `WITH changed AS (${statement} WHERE ${column} = $1 RETURNING 1) SELECT count(*) FROM changed`,
      [value],
    );
  }

  async *#pages(groupId: number | null, query: DeadLetterQuery): AsyncGenerator<{ data: string[] }> {
    const { deviceId, contains } = query;
    for (let { after, limit: left } = query; left > 0;) {
      const size = deviceId ? PAGE : Math.min(left, PAGE);
      const page = await selectDeadLetters(this.database, LISTED, [groupId, after, deviceId, contains], size);
      const wanted = page.filter(({ record }) => !deviceId || deviceIdOf(record) === deviceId).slice(0, left);
      if (wanted.length > 0) yield { data: wanted.map((letter) => this.#view(letter)) };
      if (page.length < size) return;
      left -= wanted.length;
      after = lastOf(page).about.id;
    }
  }
}
