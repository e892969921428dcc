import { TidegateError } from '#core/base';
import { changeTwin, membersOf, type TwinChange, type TwinState } from '#core/device-model';
import { columns, type Sql } from '#platform/postgres';
import { noteHubEvents, type NewHubEvent } from '../hub-events/hub-events.js';
import { identityNotFound, isClientId } from '../ids.js';

/** Carries the id of a device or module whose desired properties have changed. */
export const DESIRED_CHANNEL = 'desired';

export interface TwinRequest extends TwinChange {
  readonly clientId: string;
  /** Without one, any version will do. */
  readonly etag?: string | undefined;
}

type Stored = TwinState & { readonly clientId: string };

/** Applies them in order, inside the caller's transaction. Returns for each the twin that it led to, or why it was refused. */
export async function changeTwins(sql: Sql, requests: readonly TwinRequest[]): Promise<(TwinState | TidegateError)[]> {
  if (requests.length === 0) return [];
  const stored = await lockTwins(sql, requests.map(({ clientId }) => clientId).filter(isClientId));
  const changed = new Map<string, TwinState>();
  const events: NewHubEvent[] = [];
  const notices: [clientId: string, version: number, patch: string][] = [];
  const now = new Date();

  const apply = (request: TwinRequest) => {
    const { clientId, etag = '*', replaces } = request;
    const before = changed.get(clientId) ?? stored.get(clientId);
    if (!before) throw identityNotFound(clientId);
    if (etag !== '*' && etag !== etagOf(before))
      throw new TidegateError('twin.stale', `The twin of "${clientId}" has changed since that etag.`, 'Read it again.');
    const { twin, patches } = changeTwin(before, request, now);
    const { tags, desired, reported } = replaces ? twin : patches;
    const properties = (desired ?? reported) && { desired, reported };
    changed.set(clientId, twin);
    events.push({
      clientId,
      kind: replaces ? 'twinReplaced' : 'twinUpdated',
      body: { version: twin.version, tags, properties },
    });
    const { $version } = twin.desired;
    if (patches.desired)
      notices.push([clientId, $version, JSON.stringify({ ...membersOf(patches.desired), $version })]);
    return twin;
  };
  const outcomes = requests.map((request) => {
    try {
      return apply(request);
    } catch (error) {
      if (error instanceof TidegateError) return error;
      throw error;
    }
  });

  await saveTwins(sql, changed);
  await noteHubEvents(sql, events);
  if (notices.length > 0) {
    await sql.rows(
      `INSERT INTO desired_patches (device_id, version, patch) SELECT * FROM unnest($1::text[], $2::bigint[], $3::text[])
       RETURNING pg_notify('${DESIRED_CHANNEL}', device_id)`,
      columns(notices, (notice) => notice),
    );
  }
  return outcomes;
}

/** The device's row first, as a deletion takes them. */
async function lockTwins(sql: Sql, clientIds: readonly string[]): Promise<Map<string, Stored>> {
  const rows = await sql.rows<Stored>(
    `SELECT device_id AS "clientId", version, etag, tags, desired, reported FROM twins
     WHERE device_id = ANY(ARRAY(SELECT id FROM devices WHERE id = ANY($1) ORDER BY id FOR NO KEY UPDATE))
     FOR NO KEY UPDATE`,
    [clientIds],
  );
  return new Map(rows.map((row) => [row.clientId, row]));
}

export async function saveTwins(sql: Sql, twins: ReadonlyMap<string, TwinState>): Promise<void> {
  if (twins.size === 0) return;
  await sql.rows(
    `INSERT INTO twins (device_id, version, etag, tags, desired, reported)
     SELECT * FROM unnest($1::text[], $2::bigint[], $3::bigint[], $4::jsonb[], $5::jsonb[], $6::jsonb[])
     ON CONFLICT (device_id) DO UPDATE SET (version, etag, tags, desired, reported) =
       (excluded.version, excluded.etag, excluded.tags, excluded.desired, excluded.reported)`,
    columns([...twins], ([clientId, { version, etag, tags, desired, reported }]) => [
      ...[clientId, version, etag],
      ...[tags, desired, reported].map((section) => JSON.stringify(section)),
    ]),
  );
}

function etagOf({ etag }: TwinState): string {
  const bytes = Buffer.alloc(8);
  bytes.writeBigInt64BE(BigInt(etag));
  return bytes.toString('base64');
}
