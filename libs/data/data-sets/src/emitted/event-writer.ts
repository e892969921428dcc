import { Injectable } from '@nestjs/common';
import { errorText, groupBy, parseExactJson } from '#core/base';
import { describeFaults, type AdmittedEvent, type FaultyEvent } from '#core/definitions';
import { emittedHeaders, renumbering, type NewRecord, type Origin, type Stamp } from '#core/events';
import type { Sql } from '#platform/postgres';
import {
  DEFINITION_KIND,
  EffectWriters,
  JOB_KIND,
  ROUTE_KIND,
  saveUnlogged,
  type Commit,
  type EffectWriter,
  type UnloggedEvent,
} from '#streams/groups';
import type { Caused, EventEffect } from '#streams/leases';
import { StreamSender } from '#streams/outbox';
import { DefinitionCatalog, type StoredDefinition } from '../catalog.js';

type Emit = Caused<EventEffect>;

interface Numbered extends Origin {
  readonly emit: Emit;
}

/** No user's code can set a header under these groups, so they alone may pass a device's identity on. */
const COPYING_KINDS = [ROUTE_KIND, JOB_KIND, DEFINITION_KIND];

/** Puts a checkpoint's events in the outbox, as a batch for each stream. A definition checks its own first. */
@Injectable()
export class EventWriter implements EffectWriter<EventEffect> {
  readonly kind = 'event';

  constructor(
    writers: EffectWriters,
    private readonly catalog: DefinitionCatalog,
    private readonly sender: StreamSender,
  ) {
    writers.add(this);
  }

  async write(emits: readonly Emit[], { sql, groupId, task, groupKind, firstSequence }: Commit): Promise<void> {
    const origin = `${groupId}/${task}`;
    const mayCopy = COPYING_KINDS.includes(groupKind);
    const numbered = emits.map((emit, index): Numbered => ({
      origin,
      sequence: firstSequence + index,
      emit: emit.inherited && !mayCopy ? { ...emit, inherited: undefined } : emit,
    }));
    const definitions = await this.catalog.findAll(new Set(emits.map(({ stream }) => stream)), sql);
    const streamOf = ({ emit }: Numbered) => definitions.get(emit.stream)?.stream ?? emit.stream;

    for (const [stream, batch] of groupBy(numbered, streamOf)) {
      const definition = definitions.get(stream);
      const admitted = definition && (await admitAll(sql, definition, batch));
      const { length } = admitted ?? batch;
      if (length > 0) await this.sender.add(sql, origin, stream, admitted ?? recordsOf(batch), length);
    }
  }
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
  const refused: UnloggedEvent[] = [];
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
  await saveUnlogged(sql, { definition: definition.name }, refused);
  return records;
}

function admit({ checker, maxJsonDepth }: StoredDefinition, emit: Emit): AdmittedEvent | FaultyEvent {
  const arrivalMs = emit.backfill ? undefined : emit.sentAtMs || emit.cause?.arrivalMs;
  try {
    return checker.admit(parseExactJson(emit.body, maxJsonDepth), { arrivalMs });
  } catch (error) {
    return { faults: [{ path: '', message: errorText(error) }] };
  }
}
