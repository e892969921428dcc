import { errorText, getOrAdd, parseExact, TidegateError, type JsonObject } from '#core/base';
import { describeFaults, type FaultyEvent, type Feed, type ValidEvent } from '#core/definitions';
import {
  copyOf,
  deviceIdOf,
  originOf,
  ownHeaders,
  stampOf,
  tellsState,
  type LogRecord,
  type Stamp,
} from '#core/events';
import { parseExactEvent } from '#core/scanner';
import { EffectList, RetryableError, type Outcome } from '#streams/leases';
import type { DefinitionCatalog, StoredDefinition } from '../catalog.js';
import { layoutOf, type Layout } from '../tables/layout.js';
import { Feeding } from './feeding.js';
import type { Row } from './row.js';
import { rowBatchOf } from './row-batch.js';
import { RowMaker, type RowEvent } from './row-maker.js';

type Sent = Pick<RowEvent, 'record' | 'stamp' | 'deviceId'>;

interface Results {
  readonly rows: Row[];
  readonly emits: EffectList;
  readonly deadLetters: Outcome['deadLetters'][number][];
}

/** Turns one task's records into rows and dead letters. A change of the definition ends the task. */
export class Filler {
  readonly #layout: Layout;
  readonly #current: RowMaker;
  readonly #makers = new Map<number, RowMaker>();
  readonly #feeding: Feeding | undefined;

  constructor(
    private readonly stored: StoredDefinition,
    feed: Feed | undefined,
    private readonly catalog: DefinitionCatalog,
  ) {
    this.#layout = layoutOf(stored);
    this.#current = new RowMaker(stored, stored.checker);
    this.#makers.set(stored.version, this.#current);
    this.#feeding = feed && new Feeding(feed, stored.checker, stored.maxJsonDepth);
  }

  async process(records: readonly LogRecord[]): Promise<Outcome> {
    const { stored } = this;
    const results: Results = { rows: [], emits: new EffectList(), deadLetters: [] };
    let stamp: Stamp = {};
    let stamped: Buffer | undefined;
    let deviceId: string | undefined;
    for (const [cause, record] of records.entries()) {
      // The events of one request mostly have the same headers.
      const { headers } = record;
      if (!stamped?.equals(headers)) [stamp, stamped, deviceId] = [stampOf(record), headers, deviceIdOf(record)];
      const { version = 0 } = stamp;
      if (this.#feeding || version < stored.baseVersion) this.#validate({ record, stamp, deviceId }, cause, results);
      else if (stored.definition.dataSet) {
        const maker = this.#makers.get(version) ?? (await this.#makerAt(version));
        const members = maker.checker.reread(record.body.toString());
        results.rows.push(
          maker.make({ record, stamp, deviceId, index: 0, members, appProperties: appPropertiesOf(stamp) }),
        );
      }
    }
    const { rows, emits, deadLetters } = results;
    const batch = stored.definition.dataSet && rows.length > 0 ? [rowBatchOf(stored, this.#layout, rows)] : [];
    return { state: [], effects: [...emits.events, ...batch], deadLetters };
  }

  /** Checks a record that no fitting version has accepted. Its valid events count even if others of it fail. */
  #validate(sent: Sent, cause: number, results: Results): void {
    const { record, stamp, deviceId } = sent;
    const events = this.#eventsOf(sent);
    if (events.some(({ faults }) => faults) && !tellsState(record))
      results.deadLetters.push({ cause, reason: describeFaults(faultsOf(events)) });

    for (const [index, event] of events.entries()) {
      if (event.faults) continue;
      if (record.offset >= 0) {
        const { members, appProperties } = event;
        results.rows.push(this.#current.make({ record, stamp, deviceId, index, members, appProperties }));
        continue;
      }
      // This is a replayed dead letter that never reached the stream, whose other readers must get it too.
      const { key, properties, inherited } = copyOf(record);
      const sentAtMs = stamp.sentAtMs ?? record.arrivalMs;
      const headers = ownHeaders({ properties, inherited, sentAtMs, backfill: stamp.backfill });
      const body = this.stored.checker.spelt(event);
      results.emits.eventsTo(record.stream).addRecord({ key, body, headers }, record.arrivalMs);
    }
  }

  #eventsOf({ record, stamp, deviceId }: Sent): (ValidEvent | FaultyEvent)[] {
    const { maxJsonDepth } = this.stored;
    try {
      if (this.#feeding) return this.#feeding.eventsOf(record, stamp, deviceId);
      const checker = this.stored.checker.inZone(stamp.timeZone);
      const value = parseExactEvent(record.body, maxJsonDepth);
      // What was posted may come from a file, whose arrival says nothing about its times.
      const arrivalMs = originOf(record) && !stamp.backfill ? stamp.sentAtMs || record.arrivalMs : undefined;
      return [
        checker.check(
          stamp.version === undefined ? checker.unwrap(value) : { data: value, appProperties: appPropertiesOf(stamp) },
          { arrivalMs },
        ),
      ];
    } catch (error) {
      if (!(error instanceof TidegateError)) throw error;
      return [{ faults: [{ path: '', message: error.message }] }];
    }
  }

  async #makerAt(version: number): Promise<RowMaker> {
    // Neither case says anything about the event, and a later version ends this task.
    const checker = await this.catalog.checkerAt(this.stored.id, version).catch((error) => {
      throw new RetryableError(errorText(error));
    });
    if (!checker)
      throw new RetryableError(`An event has version ${version} of the definition, which Postgres does not hold.`);
    return getOrAdd(this.#makers, version, () => new RowMaker(this.stored, checker));
  }
}

const faultsOf = (events: readonly (ValidEvent | FaultyEvent)[]) =>
  events.flatMap(({ faults = [] }, index) =>
    faults.map(({ path, message }) => ({
      path: events.length > 1 ? `[${index}]${path && '.'}${path}` : path,
      message,
    })),
  );

const appPropertiesOf = ({ appProperties }: Stamp) =>
  appProperties ? (parseExact(appProperties) as JsonObject) : undefined;
