import { Inject, Injectable } from '@nestjs/common';
import { getOrAdd, sum, TidegateError } from '#core/base';
import { prefixOf, TopicTree } from '#core/device-model';
import type { Envelope, PublishProperties, QoS } from '#core/events';
import { columns, Database, type Sql } from '#platform/postgres';
import { Settings, variableName } from '#platform/settings';
import type { Publication } from '../delivery/publication.js';

export interface Published {
  readonly envelope: Envelope;
  readonly body: Buffer;
}

interface Totals {
  topics: number;
  bytes: number;
}

interface Sized {
  readonly topic: string;
  readonly bytes: number;
}

interface Row {
  readonly topic: string;
  readonly payload: Buffer;
  readonly qos: QoS;
  readonly properties: PublishProperties | null;
  readonly storedAt: Date;
}

const PAGE = { topics: 1000, bytes: 1024 * 1024 };
const BYTES = 'length(payload) + coalesce(octet_length(properties::text), 0)';
const NOT_EXPIRED = '(expires_at <= now()) IS NOT TRUE';

const bytesOf = ({ envelope: { properties }, body }: Published) =>
  body.length + (properties ? Buffer.byteLength(JSON.stringify(properties)) : 0);

/** The last retained message of each topic. Its writers take turns, by the lock on the totals. */
@Injectable()
export class Retained {
  constructor(
    private readonly database: Database,
    @Inject(Settings) private readonly settings: Settings,
  ) {}

  /** Takes them in order, inside the caller's transaction. An empty one deletes. Returns those that it refuses. */
  async write(sql: Sql, messages: readonly Published[]): Promise<Map<Published, TidegateError>> {
    const refused = new Map<Published, TidegateError>();
    if (messages.length === 0) return refused;
    const totals = await lockTotals(sql);
    const stored = await sql.rows<Sized>(`SELECT topic, ${BYTES} AS bytes FROM mqtt_retained WHERE topic = ANY($1)`, [
      messages.map(({ envelope }) => envelope.topic),
    ]);
    const sizes = new Map(stored.map(({ topic, bytes }) => [topic, bytes]));
    const lasts = new Map<string, Published>();
    for (const message of messages) {
      const { topic } = message.envelope;
      const before = sizes.get(topic) ?? 0;
      const after = message.body.length === 0 ? 0 : bytesOf(message);
      const growth = { topics: Math.sign(after) - Math.sign(before), bytes: after - before };
      const refusal = this.#refusalOf(topic, totals, growth);
      if (refusal) refused.set(message, refusal);
      else {
        totals.topics += growth.topics;
        totals.bytes += growth.bytes;
        sizes.set(topic, after);
        lasts.set(topic, message);
      }
    }
    if (lasts.size > 0) await save(sql, [...lasts.values()], totals);
    return refused;
  }

  /** Gives them in pages, and reads each only when it is asked for. */
  async *matching(filters: readonly string[]): AsyncGenerator<Publication[]> {
    const pages = new Map<number, string[]>();
    let bytes = 0;
    for (const [index, sized] of (await this.#sizesOf(this.database, filters)).entries()) {
      const page = Math.floor(index / PAGE.topics) + Math.floor((bytes += sized.bytes) / PAGE.bytes);
      getOrAdd(pages, page, () => []).push(sized.topic);
    }
    for (const topics of pages.values()) {
      const rows = await this.database.rows<Row>(
        `SELECT topic, payload, qos, properties, stored_at AS "storedAt" FROM mqtt_retained
         WHERE topic = ANY($1) AND ${NOT_EXPIRED} ORDER BY topic`,
        [topics],
      );
      yield rows.map(publicationOf);
    }
  }

  /** Returns how many there were. Subscribers are not told. */
  clear(filter: string): Promise<number> {
    return this.database.transaction(async (sql) => {
      await lockTotals(sql);
      const topics = (await this.#sizesOf(sql, [filter])).map(({ topic }) => topic);
      return remove(sql, 'topic = ANY($1)', [topics]);
    });
  }

  async sweep(): Promise<void> {
    if (!(await this.database.exists('SELECT FROM mqtt_retained WHERE expires_at <= now()'))) return;
    await this.database.transaction(async (sql) => {
      await lockTotals(sql);
      await remove(sql, 'expires_at <= now()');
    });
  }

  async #sizesOf(sql: Sql, filters: readonly string[]): Promise<Sized[]> {
    const tree = new TopicTree<string>();
    for (const filter of filters) tree.add(filter, filter);
    const candidates = await sql.rows<Sized>(
      `SELECT DISTINCT topic, ${BYTES} AS bytes FROM unnest($1::text[]) prefix
       JOIN mqtt_retained ON topic >= prefix AND topic < prefix || chr(1114111) ORDER BY topic`,
      [[...new Set(filters.map(prefixOf))]],
    );
    return candidates.filter(({ topic }) => tree.match(topic).length > 0);
  }

  #refusalOf(topic: string, totals: Totals, growth: Totals): TidegateError | undefined {
    const limits = [['topics', 'maxRetainedTopics'] as const, ['bytes', 'maxRetainedBytes'] as const];
    const [unit, setting] =
      limits.find(([unit, setting]) => growth[unit] > 0 && totals[unit] + growth[unit] > this.settings[setting]) ?? [];
    if (!setting) return undefined;
    return new TidegateError(
      'retained.full',
      `The message on "${topic}" was not stored, since the hub retains ${this.settings[setting]} ${unit} at most.`,
      `Clear some retained messages, or raise ${variableName(setting)}.`,
    );
  }
}

const lockTotals = (sql: Sql) => sql.row<Totals>('SELECT topics, bytes FROM mqtt_retained_totals FOR UPDATE');

async function save(sql: Sql, messages: readonly Published[], { topics, bytes }: Totals): Promise<void> {
  const values = columns(messages, ({ envelope: { topic, qos, properties }, body }) => [
    topic,
    body,
    qos,
    properties && JSON.stringify(properties),
    properties?.messageExpiryInterval,
  ]);
  await sql.rows(
    `WITH new AS (
       SELECT * FROM unnest($1::text[], $2::bytea[], $3::smallint[], $4::json[], $5::bigint[])
         AS new (topic, payload, qos, properties, seconds)
     ), counted AS (
       UPDATE mqtt_retained_totals SET topics = $6, bytes = $7
     ), removed AS (
       DELETE FROM mqtt_retained WHERE topic = ANY(ARRAY(SELECT topic FROM new WHERE payload = ''))
     )
     INSERT INTO mqtt_retained (topic, payload, qos, properties, expires_at)
     SELECT topic, payload, qos, properties, now() + seconds * interval '1 s' FROM new WHERE payload <> ''
     ON CONFLICT (topic) DO UPDATE SET payload = excluded.payload, qos = excluded.qos,
       properties = excluded.properties, stored_at = now(), expires_at = excluded.expires_at`,
    [...values, topics, bytes],
  );
}

async function remove(sql: Sql, condition: string, parameters: unknown[] = []): Promise<number> {
  const gone = await sql.rows<Sized>(
    `DELETE FROM mqtt_retained WHERE ${condition} RETURNING ${BYTES} AS bytes`,
    parameters,
  );
  await sql.rows('UPDATE mqtt_retained_totals SET topics = topics - $1, bytes = bytes - $2', [
    gone.length,
    sum(gone.map(({ bytes }) => bytes)),
  ]);
  return gone.length;
}

const publicationOf = ({ properties, storedAt, ...row }: Row): Publication => ({
  ...row,
  retain: true,
  properties: properties ?? undefined,
  storedAtMs: storedAt.getTime(),
  sender: undefined,
  slot: -1,
  offset: -1,
  packets: [],
});
