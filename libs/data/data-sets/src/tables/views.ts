import { itemAt } from '#core/base';
import { identifierFor, seriesColumns } from '#core/definitions';
import { memberField, SUMMARY_PARTS, summaryColumn, type RowField } from '#languages/odata';
import { columns, type Sql } from '#platform/postgres';
import type { NewVersion } from '../catalog.js';
import { merged } from '../summaries/summary-sql.js';
import { OWN_FIELDS, propertyFields } from './columns.js';
import { isSummarised, layoutOf, type SummarisedLayout } from './layout.js';
import { quoted, sqlName, viewName } from './names.js';

interface View {
  readonly name: string;
  readonly from: string;
  /** New ones come last, so that a view can be replaced under users' own views. */
  readonly fields: readonly RowField[];
}

/** Gives the data set's own view first. Each array of objects has one with a row for each element. */
function viewsOf(stored: NewVersion): View[] {
  const layout = layoutOf(stored);
  const top = { name: stored.setName, from: layout.views.rows, fields: [...OWN_FIELDS, ...propertyFields(stored)] };
  const last = { ...top, name: `${top.name}._Last`, from: layout.views.last };
  const summaries = isSummarised(layout) ? summaryViews(top.name, layout) : [];
  return [top, ...elementViews(top, OWN_FIELDS.slice(0, 2), 1), last, ...summaries];
}

const PART_NAMES = { count: 'Count', sum: 'Sum', min: 'Min', max: 'Max', last: 'Last' };

function summaryViews(setName: string, layout: SummarisedLayout): View[] {
  const fields: RowField[] = [
    ...layout.series,
    { ...layout.seriesTime, sql: '_period' },
    { name: '_Rows', sql: '_rows', dataType: 'Long', array: false },
  ];
  for (const measure of layout.measures)
    for (const part of SUMMARY_PARTS) {
      const name = identifierFor(`${measure.name}_${PART_NAMES[part]}`, (taken) =>
        fields.some(({ name }) => name === taken),
      );
      fields.push({
        name,
        sql: summaryColumn(measure, part),
        dataType: part === 'count' ? 'Long' : 'Decimal',
        array: false,
      });
    }
  return Object.entries({ _Hours: layout.views.hours, _Days: layout.views.days }).map(([name, parts]) => ({
    name: `${setName}.${name}`,
    from: `(${merged(layout, { period: '_period', from: `${parts} WHERE _period IS NOT NULL` })}) summaries`,
    fields,
  }));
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

const drop = (sql: Sql, views: readonly View[]) =>
  sql.rows(`DROP VIEW IF EXISTS ${views.map(({ name }) => viewName(name)).join()}`);

export async function dropViews(sql: Sql, stored: NewVersion): Promise<void> {
  await drop(sql, viewsOf(stored));
  await sql.rows('DELETE FROM data_sets._columns WHERE definition_id = $1', [stored.id]);
}

/** A view cannot be replaced by one in which a column has another type or name. The others keep their grants. */
export async function dropRetypedViews(sql: Sql, before: NewVersion, after: NewVersion): Promise<void> {
  const now = new Map(viewsOf(after).map(({ name, fields }) => [name, fields]));
  const retyped = viewsOf(before).filter(({ name, fields }) =>
    fields.some((field, place) => {
      const other = now.get(name)?.[place];
      return other?.dataType !== field.dataType || other.name !== field.name;
    }),
  );
  if (retyped.length > 0) await drop(sql, retyped);
}

/** Dashboards read this to offer each data set's columns. */
async function listColumns(sql: Sql, stored: NewVersion, { name: view, fields }: View): Promise<void> {
  const { time, series, seriesTime, measures = [] } = layoutOf(stored);
  const keys = seriesColumns(stored.definition, stored.columns).key.map((place) => itemAt(stored.columns, place));
  const rows = columns(fields, ({ name, dataType, array }) => [
    sqlName(name),
    JSON_FIELDS.includes(name) ? 'Json' : array ? `${dataType}[]` : dataType,
    name === time.name,
    ...[keys, series, time === seriesTime ? measures : []].map((among) => among.some((field) => field.name === name)),
  ]);
  await sql.rows('DELETE FROM data_sets._columns WHERE definition_id = $1', [stored.id]);
  await sql.rows(
    `INSERT INTO data_sets._columns (definition_id, data_set, name, data_type, is_time, is_key, is_series, is_summarised, place)
     SELECT $1, $2, * FROM unnest($3::text[], $4::text[], $5::boolean[], $6::boolean[], $7::boolean[], $8::boolean[]) WITH ORDINALITY`,
    [stored.id, sqlName(view), ...rows],
  );
}
