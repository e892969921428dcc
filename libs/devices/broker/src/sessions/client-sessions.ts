import { Inject, Injectable } from '@nestjs/common';
import { must, newerFormat, TidegateError } from '#core/base';
import type { Envelope } from '#core/events';
import { afterHandover, IS_GATEWAY_ALIVE } from '#devices/registry';
import { columns, Database, type Sql } from '#platform/postgres';
import { Settings } from '#platform/settings';
import type { Unanswered } from '../delivery/feed.js';
import type { Subscription } from '../delivery/publication.js';

/** Tells one gateway the number of a connection that must end, since its session is another's now, or gone. */
export const clientsChannelOf = (gateway: string): string => `clients of ${gateway}`;

export const NOTIFY_GATEWAY = `pg_notify('${clientsChannelOf('')}' || gateway, connection::text)`;
export const EXPIRES_AT = `CASE WHEN gateway IS NULL THEN changed_at + expiry_seconds * interval '1 s' END`;
/** A session that ends with its connection is gone once that is, even if its gateway could not say so. */
export const IS_KEPT = `(${IS_GATEWAY_ALIVE} OR (expiry_seconds > 0 AND (${EXPIRES_AT} <= now()) IS NOT TRUE)) IS TRUE`;

const PROGRESS_FORMAT = 1;

export interface ClientName {
  readonly policy: string;
  readonly clientId: string;
}

export interface ClientSession extends ClientName {
  /** It is new with each connection, so one that has been replaced can store nothing. */
  readonly connection: number;
}

export interface Flight extends Unanswered {
  readonly qos: 1 | 2;
  /** At QoS 2, the client has said that it has the message. */
  readonly isReleased: boolean;
}

/** How far a session's messages have come. */
export interface Progress {
  readonly positions: readonly number[];
  readonly flights: readonly Flight[];
  /** These are the ids of the client's own publishes at QoS 2 that are stored, and that it may still repeat. */
  readonly unreleased: readonly number[];
  /** These filters have not had all their retained messages. */
  readonly retainedDue: readonly string[];
}

export interface StoredWill {
  readonly envelope: Envelope;
  readonly base64: string;
}

export interface Opening extends ClientName {
  readonly resumes: boolean;
  readonly expirySeconds: number;
  readonly will: StoredWill | undefined;
  readonly willDelaySeconds: number;
}

export interface OpenedClientSession extends ClientSession {
  readonly resumed: { readonly progress: Progress; readonly subscriptions: readonly Subscription[] } | undefined;
}

export interface Closing {
  readonly expirySeconds: number;
  readonly progress: Progress;
  readonly isWillDelayed: boolean;
}

const NO_PROGRESS: Progress = { positions: [], flights: [], unreleased: [], retainedDue: [] };
const NAMED = 'policy = $1 AND client_id = $2';
const OWN = `${NAMED} AND connection = $3`;
const own = ({ policy, clientId, connection }: ClientSession) => [policy, clientId, connection];
const stored = ({ positions, ...rest }: Progress) => [positions, JSON.stringify({ format: PROGRESS_FORMAT, ...rest })];

/** The sessions of the clients that sign in under policies. Each is its subscriptions and a place in the log. */
@Injectable()
export class ClientSessions {
  constructor(
    private readonly database: Database,
    @Inject(Settings) private readonly settings: Settings,
  ) {}

  /** Ends any other connection of the client, and waits for that to store what it knows. */
  async open(opening: Opening): Promise<OpenedClientSession> {
    const opened = await afterHandover((mayWait) =>
      this.database.transaction((sql) => this.#open(sql, opening, mayWait)),
    );
    return must(opened, 'a session that may not wait is taken');
  }

  async subscribe(session: ClientSession, subscriptions: readonly Subscription[]): Promise<void> {
    if (subscriptions.length === 0) return;
    const values = columns(subscriptions, ({ filter, starts, ...options }) => [
      filter,
      `{${starts.join()}}`,
      JSON.stringify(options),
    ]);
    await this.database.rows(
      `INSERT INTO mqtt_subscriptions (policy, client_id, filter, starts, options)
       SELECT policy, client_id, filter, starts::bigint[], options
       FROM (SELECT policy, client_id FROM mqtt_sessions WHERE ${OWN} FOR SHARE) own,
            unnest($4::text[], $5::text[], $6::json[]) new (filter, starts, options)
       ON CONFLICT (policy, client_id, filter) DO UPDATE SET options = excluded.options`,
      [...own(session), ...values],
    );
  }

  async unsubscribe(session: ClientSession, filters: readonly string[]): Promise<void> {
    if (filters.length === 0) return;
    await this.database.rows(
      `DELETE FROM mqtt_subscriptions
       WHERE ${NAMED} AND filter = ANY($4) AND EXISTS (SELECT FROM mqtt_sessions WHERE ${OWN} FOR SHARE)`,
      [...own(session), filters],
    );
  }

  /** Returns false if the session is no longer this connection's. */
  async save(session: ClientSession, progress: Progress): Promise<boolean> {
    const saved = await this.database.rows(
      `UPDATE mqtt_sessions SET positions = $4, progress = $5 WHERE ${OWN} AND gateway IS NOT NULL RETURNING policy`,
      [...own(session), ...stored(progress)],
    );
    return saved.length > 0;
  }

  async close(session: ClientSession, { expirySeconds, progress, isWillDelayed }: Closing): Promise<void> {
    if (expirySeconds === 0)
      return void (await this.database.rows(`DELETE FROM mqtt_sessions WHERE ${OWN}`, own(session)));
    await this.database.rows(
      `UPDATE mqtt_sessions SET gateway = NULL, changed_at = now(), positions = $4, progress = $5, expiry_seconds = $6,
         will = CASE WHEN $7 THEN will END,
         will_at = CASE WHEN $7 THEN now() + least(will_delay_seconds, $6) * interval '1 s' END
       WHERE ${OWN}`,
      [...own(session), ...stored(progress), expirySeconds, isWillDelayed],
    );
  }

  /** Gives the numbers of the connections that are on record as this gateway's. */
  async held(): Promise<Set<number>> {
    const rows = await this.database.rows<ClientSession>('SELECT connection FROM mqtt_sessions WHERE gateway = $1', [
      this.database.instanceId,
    ]);
    return new Set(rows.map(({ connection }) => connection));
  }

  async sweep(): Promise<void> {
    await this.database.rows(`DELETE FROM mqtt_sessions WHERE ${EXPIRES_AT} <= now() AND will IS NULL`);
  }

  async #open(sql: Sql, opening: Opening, mayWait: boolean): Promise<OpenedClientSession | undefined> {
    const { policy, clientId, resumes, expirySeconds, will, willDelaySeconds } = opening;
    const name = [policy, clientId];
    await sql.rows(`SELECT pg_advisory_xact_lock(hashtext('mqtt ' || $1), hashtext($2))`, name);
    const [old] = await sql.rows<{ isHeld: boolean | null; isKept: boolean; progress: StoredProgress }>(
      `SELECT ${IS_GATEWAY_ALIVE} AS "isHeld", ${IS_KEPT} AND expiry_seconds > 0 AS "isKept",
              progress::jsonb || jsonb_build_object('positions', positions) AS progress,
              CASE WHEN gateway IS NOT NULL THEN ${NOTIFY_GATEWAY} END
       FROM mqtt_sessions WHERE ${NAMED} FOR NO KEY UPDATE`,
      name,
    );
    if (old?.isHeld && mayWait) return undefined;
    const progress = resumes && old?.isKept ? readable(old.progress) : undefined;
    if (!old) await this.#assertRoom(sql, policy);
    else if (!progress) await sql.rows(`DELETE FROM mqtt_sessions WHERE ${NAMED}`, name);
    const connection = await sql.value<number>(
      `INSERT INTO mqtt_sessions
         (policy, client_id, connection, gateway, expiry_seconds, will, will_delay_seconds, positions, progress)
       VALUES ($1, $2, nextval('device_connections'), $3, $4, $5, $6, $7, $8)
       ON CONFLICT (policy, client_id) DO UPDATE SET connection = excluded.connection, gateway = $3, changed_at = now(),
         expiry_seconds = $4, will = $5, will_delay_seconds = $6, will_at = NULL
       RETURNING connection`,
      [...name, this.database.instanceId, expirySeconds, will, willDelaySeconds, ...stored(NO_PROGRESS)],
    );
    const resumed = progress && { progress, subscriptions: await subscriptionsOf(sql, name) };
    return { policy, clientId, connection, resumed };
  }

  async #assertRoom(sql: Sql, policy: string): Promise<void> {
    const limit = this.settings.maxMqttSessions;
    if ((await sql.value<number>('SELECT count(*) FROM mqtt_sessions WHERE policy = $1', [policy])) < limit) return;
    throw new TidegateError(
      'session.full',
      `The policy "${policy}" has ${limit} sessions, which is the limit.`,
      'End the sessions of clients that are gone, or raise TIDEGATE_MAX_MQTT_SESSIONS.',
    );
  }
}

type StoredProgress = Progress & { readonly format: number };

function readable({ format, ...progress }: StoredProgress): Progress {
  if (format !== PROGRESS_FORMAT) throw newerFormat('An MQTT session', format);
  return progress;
}

async function subscriptionsOf(sql: Sql, name: string[]): Promise<Subscription[]> {
  const rows = await sql.rows<Pick<Subscription, 'filter' | 'starts'> & { options: Pick<Subscription, 'qos'> }>(
    `SELECT filter, to_json(starts) AS starts, options FROM mqtt_subscriptions WHERE ${NAMED}`,
    name,
  );
  return rows.map(({ options, ...rest }) => ({ ...rest, ...options }));
}
