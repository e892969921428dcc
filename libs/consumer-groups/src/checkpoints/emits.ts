import type { Sql } from '#database';
import { DEFINITION_KIND, type DefinitionCatalog, type StoredDefinition } from '#definition-catalog';
import { describeFaults, type AdmittedEvent, type FaultyEvent } from '#definitions';
import { packRecords } from '#event-log';
import { emittedHeaders, type NewRecord, type Stamp } from '#events';
import { errorText, groupBy, TidegateError } from '#foundation';
import { parseExactJson } from '#json';
import type { Checkpoint, Lease } from '#processor-host';
import { saveRefused, type RefusedEvent } from './dead-letters.js';
import { ROUTE_KIND } from '../group.js';
import { OUTBOX_CHANNEL } from './outbox.js';

type Emit = Checkpoint['emits'][number] & { readonly origin: string; readonly sequence: number };

/** No user's code runs under these groups, so they alone may pass a device's identity on. */
const COPYING_KINDS = [ROUTE_KIND, DEFINITION_KIND];

/** Stores emitted events with their checkpoint, a row of the outbox for each stream. */
export async function saveEmits(
  sql: Sql,
  catalog: DefinitionCatalog,
  { groupId, task, kind }: Lease & { readonly kind: string },
  emits: Checkpoint['emits'],
  firstSequence: number,
): Promise<void> {
  if (emits.length === 0) return;
  const origin = `${groupId}/${task}`;
  const mayCopy = COPYING_KINDS.includes(kind);
  const numbered = emits.map((emit, index): Emit => ({
    origin,
    sequence: firstSequence + index,
    ...emit,
    ...(!mayCopy && emit.inherited && { inherited: undefined }),
  }));
  const definitions = await catalog.findAll(new Set(emits.map(({ stream }) => stream)), sql);

  for (const [stream, batch] of groupBy(numbered, ({ stream }) => definitions.get(stream)?.stream ?? stream)) {
    const definition = definitions.get(batch[0]!.stream);
    const records = definition ? await admitAll(sql, definition, batch) : batch.map((emit) => recordOf(emit));
    if (records.length === 0) continue;
    const stored = await sql.rows(
      'INSERT INTO outbox (origin, stream, records) SELECT $1, name, $3 FROM streams WHERE name = $2 RETURNING id',
      [origin, stream, packRecords(records)],
    );
    if (stored.length === 0) {
      throw new TidegateError(
        'stream.not_found',
        `Cannot emit to "${stream}".`,
        `Run \`tidegate stream create ${stream}\`, or create a definition of that name.`,
      );
    }
  }
  await sql.notify(OUTBOX_CHANNEL);
}

function recordOf(emit: Emit, stamp?: Stamp): NewRecord {
  const { key, body, properties, backfill, sentAtMs } = emit;
  return { key, body, headers: emittedHeaders(emit, { backfill, sentAtMs, ...stamp }, properties) };
}

/** Those that fail the definition become its dead letters. */
async function admitAll(sql: Sql, definition: StoredDefinition, emits: readonly Emit[]): Promise<NewRecord[]> {
  const records: NewRecord[] = [];
  const refused: RefusedEvent[] = [];
  for (const emit of emits) {
    const event = admit(definition, emit.body);
    if (event.faults) {
      refused.push({ ...recordOf(emit), reason: describeFaults(event.faults) });
      continue;
    }
    const key = event.key === undefined ? emit.key : Buffer.from(event.key);
    // The body is now the definition's own spelling of it.
    const inherited = emit.inherited?.filter(([name]) => !name.startsWith('content-'));
    records.push(
      recordOf(
        { ...emit, key, body: event.body, contentType: undefined, inherited },
        { version: definition.version, appProperties: event.appProperties },
      ),
    );
  }
  await saveRefused(sql, definition.name, refused);
  return records;
}

function admit({ checker, maxJsonDepth }: StoredDefinition, body: Buffer): AdmittedEvent | FaultyEvent {
  try {
    return checker.admit(parseExactJson(body, maxJsonDepth));
  } catch (error) {
    return { faults: [{ path: '', message: errorText(error) }] };
  }
}
