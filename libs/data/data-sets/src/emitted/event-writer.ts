import { Injectable } from '@nestjs/common';
import { errorText, itemAt, sum } from '#core/base';
import { describeFaults, type AdmittedEvent, type FaultyEvent } from '#core/definitions';
import { admittedHeaders, EventCursor, EventList, stampOf, type Origin } from '#core/events';
import { parseExactEvent } from '#core/scanner';
import type { Sql } from '#platform/postgres';
import { EffectWriters, saveUnlogged, type Commit, type EffectWriter, type UnloggedEvent } from '#streams/groups';
import type { EventsEffect } from '#streams/leases';
import { StreamSender } from '#streams/outbox';
import { DefinitionCatalog, type StoredDefinition } from '../catalog.js';

/** Puts a checkpoint's events in the outbox, as a batch for each stream. A definition checks its own first. */
@Injectable()
export class EventWriter implements EffectWriter<EventsEffect> {
  readonly kind = 'events';

  constructor(
    writers: EffectWriters,
    private readonly catalog: DefinitionCatalog,
    private readonly sender: StreamSender,
  ) {
    writers.add(this);
  }

  room(effects: readonly EventsEffect[]): Promise<void> {
    return this.sender.room(sum(effects.map(({ events }) => events.bytes)));
  }

  async write(effects: readonly EventsEffect[], { sql, groupId, task, firstSequence }: Commit): Promise<void> {
    const definitions = await this.catalog.findAll(new Set(effects.map(({ stream }) => stream)), sql);
    let sequence = firstSequence;
    for (const { stream, events } of effects) {
      const first = { origin: `${groupId}/${task}`, sequence };
      const definition = definitions.get(stream);
      const admitted = definition ? await admitAll(sql, definition, first, events) : events;
      if (admitted.count > 0) await this.sender.addEvents(sql, first, definition?.stream ?? stream, admitted);
      sequence += events.count;
    }
  }
}

/** Those that fail the definition become its dead letters. */
async function admitAll(sql: Sql, definition: StoredDefinition, first: Origin, events: EventList): Promise<EventList> {
  const admitted = new EventList();
  const refused: UnloggedEvent[] = [];
  const cursor = new EventCursor(events.numberedFrom(first.sequence), first.origin);
  for (let index = 0; cursor.advance(); index++) {
    const { key, body, ownHeaders } = cursor;
    const { backfill, sentAtMs } = stampOf({ key, body, headers: ownHeaders });
    const arrivalMs = backfill ? undefined : sentAtMs || itemAt(events.arrivalsMs, index) || undefined;
    const event = admit(definition, body, arrivalMs);
    if (event.faults) {
      refused.push({ key, body, headers: cursor.headers, reason: describeFaults(event.faults) });
      continue;
    }
    const headers = admittedHeaders(ownHeaders, { version: definition.version, appProperties: event.appProperties });
    admitted.addRecord({ key: event.key === undefined ? key : Buffer.from(event.key), body: event.body, headers });
  }
  await saveUnlogged(sql, { definition: definition.name }, refused);
  return admitted;
}

function admit(
  { checker, maxJsonDepth }: StoredDefinition,
  body: Buffer,
  arrivalMs: number | undefined,
): AdmittedEvent | FaultyEvent {
  try {
    return checker.admit(parseExactEvent(body, maxJsonDepth), { arrivalMs });
  } catch (error) {
    return { faults: [{ path: '', message: errorText(error) }] };
  }
}
