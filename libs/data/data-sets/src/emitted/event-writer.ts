import { errorText, groupBy, parseExactJson, TidegateError } from '#core/base';
import { describeFaults, type AdmittedEvent, type FaultyEvent } from '#core/definitions';
import { emittedHeaders, renumbering, type NewRecord, type Origin, type Stamp } from '#core/events';
import { packRecords } from '#platform/kafka';
import type { Sql } from '#platform/postgres';
import type { Checkpoint, Lease } from '#streams/leases';
import { DEFINITION_KIND, type DefinitionCatalog, type StoredDefinition } from '../catalog.js';
import { JOB_KIND, ROUTE_KIND } from '#streams/groups';
import { saveRefused, type RefusedEvent } from '#streams/groups';
import type { OutboxRow } from '#streams/outbox';

type Emit = Checkpoint['emits'][number];

interface Numbered extends Origin {
  readonly emit: Emit;
}

/** No user's code can set a header under these groups, so they alone may pass a device's identity on. */
const COPYING_KINDS = [ROUTE_KIND, JOB_KIND, DEFINITION_KIND];

/** Stores emitted events with their checkpoint, a row of the outbox for each stream. */
export async function saveEmits(
  sql: Sql,
  catalog: DefinitionCatalog,
  { groupId, task, kind }: Lease & { readonly kind: string },
  emits: Checkpoint['emits'],
  firstSequence: number,
): Promise<OutboxRow[]> {
  const rows: OutboxRow[] = [];
  if (emits.length === 0) return rows;
  const origin = `${groupId}/${task}`;
  const mayCopy = COPYING_KINDS.includes(kind);
  const numbered = emits.map((emit, index): Numbered => ({
    origin,
    sequence: firstSequence + index,
    emit: emit.inherited && !mayCopy ? { ...emit, inherited: undefined } : emit,
  }));
  const definitions = await catalog.findAll(new Set(emits.map(({ stream }) => stream)), sql);

  for (const [stream, batch] of groupBy(numbered, ({ emit }) => definitions.get(emit.stream)?.stream ?? emit.stream)) {
    const definition = definitions.get(batch[0]!.emit.stream);
    const admitted = definition && (await admitAll(sql, definition, batch));
    if (admitted?.length === 0) continue;
    const records = packRecords(admitted ?? recordsOf(batch));
    const [stored] = await sql.rows<{ id: number }>(
      'INSERT INTO outbox (origin, stream, records) SELECT $1, name, $3 FROM streams WHERE name = $2 RETURNING id',
      [origin, stream, records],
    );
    if (!stored) {
      throw new TidegateError(
        'stream.not_found',
        `Cannot emit to "${stream}".`,
        'Create a stream or a definition of that name.',
      );
    }
    rows.push({ id: stored.id, records });
  }
  return rows;
}

function recordOf({ origin, sequence, emit }: Numbered, stamp?: Stamp): NewRecord {
  const { key, body, properties, backfill, sentAtMs, contentType, inherited } = emit;
  const own = { origin, sequence, contentType, inherited };
  return { key, body, headers: emittedHeaders(own, { backfill, sentAtMs, ...stamp }, properties) };
}

/** A job's rows mostly have the headers of the one before, but for the sequence. So each lasts only until the next. */
function* recordsOf(batch: readonly Numbered[]): Generator<NewRecord> {
  let model: { emit: Emit; until: number; headersFor: (sequence: number) => Buffer } | undefined;
  for (const numbered of batch) {
    const { sequence, emit } = numbered;
    if (emit.properties.length > 0 || emit.inherited || emit.sentAtMs !== undefined) {
      yield recordOf(numbered);
      continue;
    }
    if (!model || sequence >= model.until || !areAlike(emit, model.emit))
      model = { emit, until: 10 ** String(sequence).length, headersFor: renumbering(recordOf(numbered).headers) };
    yield { key: emit.key, body: emit.body, headers: model.headersFor(sequence) };
  }
}

const areAlike = (a: Emit, b: Emit) => a.contentType === b.contentType && a.backfill === b.backfill;

/** Those that fail the definition become its dead letters. */
async function admitAll(sql: Sql, definition: StoredDefinition, batch: readonly Numbered[]): Promise<NewRecord[]> {
  const records: NewRecord[] = [];
  const refused: RefusedEvent[] = [];
  for (const numbered of batch) {
    const { emit } = numbered;
    const event = admit(definition, emit);
    if (event.faults) {
      refused.push({ ...recordOf(numbered), reason: describeFaults(event.faults) });
      continue;
    }
    const key = event.key === undefined ? emit.key : Buffer.from(event.key);
    // The body is now the definition's own spelling of it.
    const inherited = emit.inherited?.filter(([name]) => !name.startsWith('content-'));
    records.push(
      recordOf(
        { ...numbered, emit: { ...emit, key, body: event.body, contentType: undefined, inherited } },
        { version: definition.version, appProperties: event.appProperties },
      ),
    );
  }
  await saveRefused(sql, definition.name, refused);
  return records;
}

function admit({ checker, maxJsonDepth }: StoredDefinition, emit: Emit): AdmittedEvent | FaultyEvent {
  const arrivalMs = emit.backfill ? undefined : emit.sentAtMs || emit.arrivalMs;
  try {
    return checker.admit(parseExactJson(emit.body, maxJsonDepth), { arrivalMs });
  } catch (error) {
    return { faults: [{ path: '', message: errorText(error) }] };
  }
}
