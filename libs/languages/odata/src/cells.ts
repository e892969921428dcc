import { exactJson, parseExact, type JsonObject } from '#core/base';
import { plainDecimal } from '#core/definitions';
import { doubleJson, needsDouble } from './doubles.js';
import type { Field } from './model.js';
import type { Cells } from './plan.js';
import type { ZonedTimes } from './zoned-times.js';

export interface NumberStyle {
  /** This is for clients that would round them. */
  readonly quotesLongNumbers: boolean;
  /** The client reads each value into the type that the metadata declares. */
  readonly isTyped: boolean;
}

export interface CellStyle extends NumberStyle {
  /** Times are written with its offset, or else in UTC. */
  readonly zone?: ZonedTimes;
}

/** Gives the row's cells, with exact values in place of those that Postgres holds only nearly. */
export function exactCells(row: Cells, fields: readonly Field[]): Cells {
  const exact = row[fields.length];
  if (!exact) return row;
  const values = new Map(Object.entries(JSON.parse(exact) as Record<string, string>));
  return fields.map(({ name }, index) => values.get(name) ?? row[index] ?? null);
}

/** Turns a cell from Postgres's spelling in UTC to OData's. */
export function scalarText({ dataType }: Field, cell: string): string {
  if (dataType === 'Boolean') return cell === 't' ? 'true' : 'false';
  if (dataType !== 'Date' && dataType !== 'DateTime') return cell;
  const text = cell.endsWith('BC') ? cell.slice(0, -3).replace(/^\d+/, signedYear) : cell;
  if (dataType === 'Date') return text;
  const space = text.indexOf(' ');
  return `${text.slice(0, space)}T${text.slice(space + 1, -3)}Z`;
}

/** A computed time can lie before the year 1. In OData, 1 BC is the year 0. */
const signedYear = (yearBc: string) => `-${String(Number(yearBc) - 1).padStart(4, '0')}`;

export function cellJson(field: Field, cell: string | null, style: CellStyle): string {
  if (field.array) return collectionJson(field, cell === null ? null : parseExact(cell), style);
  return cell === null ? 'null' : scalarJson(field, scalarText(field, cell), style);
}

function scalarJson({ dataType }: Field, text: string, style: CellStyle): string {
  if (dataType === 'String') return JSON.stringify(text);
  if (dataType === 'DateTime') return `"${style.zone?.spell(text) ?? text}"`;
  if (style.isTyped && dataType === 'Decimal' && needsDouble(text)) return doubleJson(text, style.quotesLongNumbers);
  const isBare = dataType === 'Integer' || dataType === 'Boolean' || (!style.quotesLongNumbers && dataType !== 'Date');
  return isBare ? text : `"${text}"`;
}

/** A collection is never null, and its objects have every member, also those added since they were stored. */
function collectionJson(field: Field, elements: unknown, style: CellStyle): string {
  const elementJson = (of: Field, element: unknown): string => {
    if (element === null || element === undefined) return 'null';
    if (!of.items) {
      const text = typeof element === 'string' ? element : exactJson(element);
      return scalarJson(of, of.dataType === 'Decimal' ? (plainDecimal(text) as string) : text, style);
    }
    const members = of.items.map((item) => {
      const member = Object.hasOwn(element, item.name) ? (element as JsonObject)[item.name] : null;
      return `"${item.name}":${item.array ? collectionJson(item, member, style) : elementJson(item, member)}`;
    });
    return `{${members.join(',')}}`;
  };
  return `[${((elements ?? []) as unknown[]).map((element) => elementJson(field, element)).join(',')}]`;
}

/** Writes rows as JSON objects. */
export function rowWriter(fields: readonly Field[], style: CellStyle): (row: Cells) => string {
  const members = fields.map((field, index) => ({ field, index, label: `${index === 0 ? '{' : ','}"${field.name}":` }));
  return (row) => {
    const cells = exactCells(row, fields);
    let json = '';
    for (const { field, index, label } of members) json += label + cellJson(field, cells[index] ?? null, style);
    return `${json}}`;
  };
}
