import { ByteWriter, ParquetWriter, type SchemaElement } from 'hyparquet-writer';
import { DAY_MS, type JsonObject } from '#core/base';
import type { ScalarType } from '#core/definitions';
import { cellJson, exactCells, scalarText } from './cells.js';
import { invalidQuery, type Field } from './model.js';
import type { Cells } from './plan.js';

/** A row group is held in memory and encoded in one go, and ends at the first of these. */
const ROW_GROUP = { cells: 500_000, characters: 16_000_000 };

interface ParquetType {
  readonly element: Omit<SchemaElement, 'name'>;
  /** Reads OData's spelling. It gives nothing for a computed value that the type cannot hold. */
  readonly read: (text: string) => unknown;
}

const unlessNaN = (number: number) => (Number.isNaN(number) ? undefined : number);

function microseconds(time: string): bigint | undefined {
  const ms = unlessNaN(Date.parse(`${time.slice(0, 19)}Z`));
  return ms === undefined ? ms : BigInt(ms) * 1000n + BigInt(time.slice(20, -1).padEnd(6, '0'));
}

function int64(text: string): bigint | undefined {
  const whole = BigInt(text);
  return BigInt.asIntN(64, whole) === whole ? whole : undefined;
}

const TYPES: Record<ScalarType, ParquetType> = {
  String: { element: { type: 'BYTE_ARRAY', converted_type: 'UTF8' }, read: (text) => text },
  Integer: { element: { type: 'INT32' }, read: Number },
  Long: { element: { type: 'INT64' }, read: int64 },
  // Parquet's DECIMAL has one scale for a whole column, which these numbers lack.
  Decimal: { element: { type: 'DOUBLE' }, read: Number },
  Boolean: { element: { type: 'BOOLEAN' }, read: (text) => text === 'true' },
  Date: { element: { type: 'INT32', converted_type: 'DATE' }, read: (day) => unlessNaN(Date.parse(day) / DAY_MS) },
  DateTime: {
    element: { type: 'INT64', logical_type: { type: 'TIMESTAMP', isAdjustedToUTC: true, unit: 'MICROS' } },
    read: microseconds,
  },
};

/** Lists a field's elements depth first, as Parquet's schema does. */
function elementsOf(field: Field): SchemaElement[] {
  const own = { name: field.name, repetition_type: 'OPTIONAL' } as const;
  if (field.array) {
    return [
      { ...own, converted_type: 'LIST', num_children: 1 },
      { name: 'list', repetition_type: 'REPEATED', num_children: 1 },
      ...elementsOf({ ...field, name: 'element', array: false }),
    ];
  }
  if (field.dataType !== 'IoTSchema') return [{ ...own, ...TYPES[field.dataType].element }];
  const items = field.items ?? [];
  return [{ ...own, num_children: items.length }, ...items.flatMap(elementsOf)];
}

function scalarValue({ name, dataType }: Field, text: string): unknown {
  const value = TYPES[dataType as ScalarType].read(text);
  if (value !== undefined) return value;
  throw invalidQuery(`Parquet cannot hold the ${dataType} ${text} of ${name}.`, 'Ask for CSV.');
}

/** Reads a collection or a part of it, from OData's JSON with long numbers as strings. */
function nestedValue(field: Field, json: unknown): unknown {
  if (json === null) return null;
  if (Array.isArray(json)) return json.map((element) => nestedValue(field, element));
  if (!field.items) return scalarValue(field, typeof json === 'string' ? json : JSON.stringify(json));
  return Object.fromEntries(field.items.map((item) => [item.name, nestedValue(item, (json as JsonObject)[item.name])]));
}

function valueOf(field: Field, cell: string | null): unknown {
  if (!field.array) return cell === null ? null : scalarValue(field, scalarText(field, cell));
  return nestedValue(field, JSON.parse(cellJson(field, cell, { quotesLongNumbers: true, isTyped: false })));
}

/** Gives a Parquet file in parts, one for each row group. */
export async function* parquetFile(
  fields: readonly Field[],
  batches: AsyncIterable<readonly Cells[]>,
): AsyncGenerator<Uint8Array> {
  const writer = new ByteWriter();
  const schema = [{ name: 'root', num_children: fields.length }, ...fields.flatMap(elementsOf)];
  const file = new ParquetWriter({ writer, schema });
  const written = () => {
    const bytes = new Uint8Array(writer.getBuffer());
    writer.index = 0;
    return bytes;
  };
  let rows: Cells[] = [];
  let characters = 0;
  const writeGroup = async () => {
    const columnData = fields.map((field, index) => ({
      name: field.name,
      data: rows.map((row) => valueOf(field, row[index] ?? null)),
    }));
    await file.write({ columnData, rowGroupSize: rows.length });
    [rows, characters] = [[], 0];
  };

  for await (const batch of batches) {
    for (const row of batch) {
      rows.push(exactCells(row, fields));
      for (const cell of row) characters += cell?.length ?? 0;
    }
    if (rows.length * fields.length < ROW_GROUP.cells && characters < ROW_GROUP.characters) continue;
    await writeGroup();
    yield written();
  }
  await writeGroup();
  await file.finish();
  yield written();
}
