import { exactJson, must, type JsonObject } from '#core/base';
import {
  scalarJson,
  seriesColumns,
  valueAt,
  type Column,
  type EventChecker,
  type Members,
  type Property,
  type Value,
} from '#core/definitions';
import { originOf, type LogRecord, type Stamp } from '#core/events';
import { storable } from '#languages/odata';
import type { StoredDefinition } from '../catalog.js';
import { FIRST_PROPERTY_CELL, optionalCell, REAL_COLUMNS } from '../tables/columns.js';
import { layoutOf } from '../tables/layout.js';
import { rankHigh, rankLow } from './rank.js';
import { keyFitter, type Cell, type Row } from './row.js';

export interface RowEvent {
  readonly record: LogRecord;
  readonly stamp: Stamp;
  readonly deviceId?: string;
  /** This is its place in the record, which may hold an array of events. */
  readonly index: number;
  readonly members: Members;
  readonly appProperties: JsonObject | undefined;
}

type Spell = (text: string) => string;
type CellMaker = (members: Members, spell: Spell) => string | null;

/** Turns events that one version of a definition has checked into rows of the current version's table. */
export class RowMaker {
  readonly #columns: readonly { readonly name: string; readonly cellOf: CellMaker }[];
  readonly #timeOf: CellMaker | undefined;
  readonly #fitKey: (cells: Cell[]) => void;
  /** The cell that is being made has text that Postgres holds only nearly. */
  #isAltered = false;

  constructor(
    stored: StoredDefinition,
    readonly checker: EventChecker,
  ) {
    this.#columns = stored.columns.map((column) => ({
      name: column.name,
      cellOf: cellMaker(column, checker.definition.properties),
    }));
    this.#timeOf = this.#columns[seriesColumns(stored.definition, stored.columns).time ?? -1]?.cellOf;
    this.#fitKey = keyFitter(layoutOf(stored));
  }

  make(event: RowEvent): Row {
    const { record, members, stamp, index } = event;
    const cells = this.#cellsOf(event);
    const { partition, offset } = record;
    const origin = {
      isBackfill: stamp.backfill ?? false,
      isSuperseded: stamp.sentAtMs === 0,
      partition,
      offset,
      index,
    };
    return {
      key: this.checker.keyOf(members) ?? identityOf(event),
      // A copy or a replay has the arrival of its original. A time of 0 is only a rank.
      arrivalMs: stamp.sentAtMs || record.arrivalMs,
      rankHigh: rankHigh(origin),
      rankLow: rankLow(origin),
      backfillTime: (origin.isBackfill && this.#timeOf?.(members, String)) || '',
      cells,
    };
  }

  #cellsOf({ members, deviceId, appProperties }: RowEvent): Cell[] {
    const [applicationName, eventTime, others] = appPropertyCells(appProperties);
    const extra = this.checker.json.extra(members) ?? null;
    const cells: Cell[] = [deviceId ?? null, applicationName, eventTime, others, extra, null, null];
    let exact: Record<string, Cell> | undefined;
    for (const { name, cellOf } of this.#columns) {
      cells.push(cellOf(members, this.#spell));
      if (this.#isAltered) (exact ??= {})[name] = cellOf(members, String);
      this.#isAltered = false;
    }
    if (exact) cells[optionalCell('_exact')] = JSON.stringify(exact);
    if (this.#columns.length > REAL_COLUMNS)
      cells[optionalCell('_more')] = moreCell(cells.splice(FIRST_PROPERTY_CELL + REAL_COLUMNS));
    this.#fitKey(cells);
    return cells;
  }

  readonly #spell: Spell = (text) => {
    const stored = storable(text);
    this.#isAltered ||= stored !== text;
    return stored;
  };
}

/** Without indexed properties every event is a row of its own, however often it is read or was written. */
function identityOf({ record, stamp, index }: RowEvent): string {
  const emitted = originOf(record);
  const { stream, partition, offset, arrivalMs } = record;
  const source =
    stamp.eventId ??
    (emitted ? `${emitted.origin}/${emitted.sequence}` : `${arrivalMs}/${partition}/${offset}/${stream}`);
  return `${source}/${index}`;
}

function appPropertyCells(appProperties: JsonObject | undefined): [string | null, string | null, string | null] {
  if (!appProperties) return [null, null, null];
  const { ApplicationName: name, EventTime: time, ...rest } = appProperties;
  const fits = typeof name === 'string' && storable(name) === name;
  const others = exactJson(fits ? rest : { ApplicationName: name ?? undefined, ...rest });
  return [fits ? name : null, (time as string | undefined) ?? null, others === '{}' ? null : others];
}

const moreCell = (cells: readonly (string | null)[]) =>
  JSON.stringify(Object.fromEntries(cells.map((cell, index) => [`c${REAL_COLUMNS + index}`, cell ?? undefined])));

/** Gives a scalar's text, or a collection's JSON. A column that these properties lack is null. */
function cellMaker(column: Column, properties: readonly Property[]): CellMaker {
  const valueOf = valueAt(properties, column.path);
  if (!column.array) {
    return (members, spell) => {
      const text = valueOf(members) as string | null | undefined;
      return text === null || text === undefined ? null : column.dataType === 'String' ? spell(text) : text;
    };
  }
  const elementJson = elementMaker(column, properties);
  return (members, spell) => {
    const elements = valueOf(members) as readonly Value[] | null | undefined;
    return elements
      ? `[${elements.map((element) => (element === null ? 'null' : elementJson(element, spell))).join(',')}]`
      : null;
  };
}

function elementMaker(
  { path, dataType, items = [] }: Column,
  properties: readonly Property[],
): (element: Value, spell: Spell) => string {
  if (dataType !== 'IoTSchema') return (text, spell) => scalarJson(dataType, spell(text as string));
  const inner = path.reduce(
    (outer, name) => outer.find((property) => property.name === name)?.properties ?? [],
    properties,
  );
  const makers = items.map((item) => cellMaker(item, inner));
  return (element, spell) => {
    const members = items.flatMap(({ name, dataType, array }, place) => {
      const cell = must(makers[place], 'each item has a maker')(element as Members, spell);
      return cell === null ? [] : `"${name}":${array || dataType === 'IoTSchema' ? cell : scalarJson(dataType, cell)}`;
    });
    return `{${members.join(',')}}`;
  };
}
