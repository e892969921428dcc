import { itemAt } from '#core/base';
import { allProperties } from '#core/definitions';
import { memberField, type RowField } from '#languages/odata';
import { columns, type Sql } from '#platform/postgres';
import type { NewVersion } from './catalog.js';
import { OWN_FIELDS, propertyFields, quoted, sqlName, tableName, timePlace, viewName } from './table.js';

interface View {
  readonly name: string;
  readonly from: string;
  /** New ones come last, so that a view can be replaced under users' own views. */
  readonly fields: readonly RowField[];
}

/** Gives the data set's own view, and one with a row for each element of each array of objects. */
function viewsOf(stored: NewVersion): View[] {
  const top = { name: stored.setName, from: tableName(stored.id), fields: [...OWN_FIELDS, ...propertyFields(stored)] };
  return [top, ...elementViews(top, OWN_FIELDS.slice(0, 2), 1)];
}

function elementViews(parent: View, inherited: readonly RowField[], depth: number): View[] {
  return parent.fields.flatMap(({ name, sql, items }) => {
    if (!items) return [];
    const element = `element${depth}`;
    const index = {
      name: depth === 1 ? '_Index' : `_Index${depth}`,
      sql: `(${element}.place - 1)`,
      dataType: 'Long',
      array: false,
    } as const;
    const view = {
      name: `${parent.name}.${name}`,
      from: `${parent.from}, jsonb_array_elements(${sql}) WITH ORDINALITY ${element} (value, place)`,
      fields: [...inherited, index, ...items.map((item) => memberField(`${element}.value`, item))],
    };
    return [view, ...elementViews(view, [...inherited, index], depth + 1)];
  });
}

/** The table holds all numbers alike, so that widening a type rewrites nothing. */
const CASTS: Partial<Record<string, string>> = { Integer: '::integer', Long: '::bigint' };
const JSON_FIELDS = ['_AppProperties', '_Extra'];

export async function showViews(sql: Sql, stored: NewVersion): Promise<void> {
  const views = viewsOf(stored);
  for (const { name, from, fields } of views) {
    const list = fields.map(({ name, sql, dataType, array }) => {
      const cast = JSON_FIELDS.includes(name) ? '::json' : array ? '' : (CASTS[dataType] ?? '');
      return `${sql}${cast} AS ${quoted(name)}`;
    });
    await sql.rows(`CREATE OR REPLACE VIEW ${viewName(name)} AS SELECT ${list.join(', ')} FROM ${from}`);
  }
  await listColumns(sql, stored, itemAt(views, 0));
}

export async function dropViews(sql: Sql, stored: NewVersion): Promise<void> {
  const names = viewsOf(stored).map(({ name }) => viewName(name));
  await sql.rows(`DROP VIEW IF EXISTS ${names.join(', ')}`);
  await sql.rows('DELETE FROM data_sets._columns WHERE definition_id = $1', [stored.id]);
}

/** Tells whether a column that both have is of another type. */
export function isRetyped(before: NewVersion, after: NewVersion): boolean {
  const now = new Map(viewsOf(after).map(({ name, fields }) => [name, fields]));
  return viewsOf(before).some(({ name, fields }) =>
    fields.some(({ dataType }, place) => now.get(name)?.[place]?.dataType !== dataType),
  );
}

/** Dashboards read this to offer each data set's columns. */
async function listColumns(sql: Sql, stored: NewVersion, { name: view, fields }: View): Promise<void> {
  const time = stored.columns[timePlace(stored)]?.name ?? '_EnqueuedTime';
  const indexed = allProperties(stored.definition.properties).filter(({ property }) => property.indexed);
  const keys = stored.columns.filter((column) =>
    indexed.some(({ path }) => path.join('\n') === column.path.join('\n')),
  );
  const rows = columns(fields, ({ name, dataType, array }) => [
    sqlName(name),
    JSON_FIELDS.includes(name) ? 'Json' : array ? `${dataType}[]` : dataType,
    name === time,
    keys.some((key) => key.name === name),
  ]);
  await sql.rows('DELETE FROM data_sets._columns WHERE definition_id = $1', [stored.id]);
  await sql.rows(
    `INSERT INTO data_sets._columns (definition_id, data_set, name, data_type, is_time, is_key, place)
     SELECT $1, $2, * FROM unnest($3::text[], $4::text[], $5::boolean[], $6::boolean[]) WITH ORDINALITY`,
    [stored.id, sqlName(view), ...rows],
  );
}
