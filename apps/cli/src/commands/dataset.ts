import { Option } from 'commander';
import { writeWhole } from '#clients/files';
import {
  EXPORT_FORMATS,
  lastValuesQuery,
  pathOfRoute,
  REPORT_PERIODS,
  reportQuery,
  type DataSetView,
  type ExportFormat,
  type HubClient,
  type Query,
  type ReportChoices,
} from '#core/api';
import { errorText, must, TidegateError, type JsonObject } from '#core/base';
import type { CliCommand, OptionSet, Run } from '../cli-command.js';
import { dayOrTime, listOf, numberFrom } from '../option-values.js';
import { aligned, cell, remark, table } from '../output.js';

interface Querying extends Partial<Record<'filter' | 'select' | 'orderby' | 'apply' | 'timeZone', string>> {
  readonly top?: number;
}

interface Saving {
  readonly out?: string;
  readonly format?: ExportFormat;
}

const ROWS_SHOWN = 50;

const FILTER = ['--filter <condition>', `as OData's $filter, such as "Value gt 20 and Sensor eq 's1'"`] as const;
const OWN_ZONE = [
  '--time-zone <zone>',
  'such as Europe/Berlin',
  Intl.DateTimeFormat().resolvedOptions().timeZone,
] as const;

const odataOptions: OptionSet = (command) =>
  command
    .option(...FILTER)
    .option('--select <properties>', 'such as Sensor,Value')
    .option('--orderby <properties>', 'such as "At desc"')
    .option('--apply <steps>', 'such as "groupby((Sensor),aggregate(Value with average as Mean))"')
    .option('--time-zone <zone>', 'for days, parts of times and the times shown (default: UTC)');

const fileOptions: OptionSet = (command) =>
  command
    .option('--out <file>', '(default: standard output)')
    .choice('--format <format>', "(default: by the file's extension, or else csv)", EXPORT_FORMATS);

function formatOf(file = ''): ExportFormat {
  if (!/\.xlsx$/i.test(file)) return /\.parquet$/i.test(file) ? 'parquet' : 'csv';
  throw new TidegateError(
    'export.invalid',
    'The hub writes no Excel workbooks.',
    'Name a .csv file, which Excel opens.',
  );
}

const odataQuery = ({ timeZone, ...options }: Querying): Query => ({
  ...Object.fromEntries(Object.entries(options).map(([name, value]) => [`$${name}`, value])),
  timeZone,
});

export function addDataSetCommands(program: CliCommand): void {
  const dataset = program.noun('dataset', 'Read data sets', 'query Readings');

  dataset.query('list', 'List the data sets').run(async ({ hub, show }: Run) => {
    const sets = [];
    for (const { folder, dataSet, status } of await hub.call('GET /api/definitions')) {
      if (!status.dataSet) continue;
      const { name, view } = status.dataSet;
      const rows = await hub.call('GET /odata/:name/$count', { name });
      sets.push({ name, folder, rows, ...dataSet, view, url: hub.url + pathOfRoute('GET /odata/:name', { name }) });
    }
    const list = table(sets, 'No data sets. See `tidegate definition create --help`.', {
      'data set': 'name',
      folder: 'folder',
      rows: 'rows',
      'retention days': ({ retentionDays }) => retentionDays ?? 'for ever',
      odata: 'url',
    });
    show(sets, list);
  });

  dataset
    .query('query <name>', 'Show rows', 'Readings --filter "Value gt 20" --orderby "At desc"')
    .with(odataOptions)
    .option('--top <n>', `how many (default: ${ROWS_SHOWN}, or all with --json)`, numberFrom(0, 2 ** 31))
    .run(async ({ hub, show, json, options }: Run<Querying>, name: string) => {
      const isCut = options.top === undefined && !json;
      const rows = await readRows(hub, name, odataQuery(isCut ? { ...options, top: ROWS_SHOWN + 1 } : options));
      const hasMore = isCut && rows.splice(ROWS_SHOWN).length > 0;
      show(rows, () => grid(rows, namesToShow(rows, options)));
      if (hasMore)
        remark(`These are the first ${ROWS_SHOWN} rows. For more, give --top or use \`tidegate dataset export\`.`);
    });

  dataset
    .query('last <name>', "Show each series' last values", 'Readings')
    .option(...FILTER)
    .option(...OWN_ZONE)
    .run(async ({ hub, show, options }: Run<Querying>, name: string) => {
      const set = await dataSetNamed(hub, name);
      const rows = await readRows(hub, set.name, {
        ...lastValuesQuery(set, options.filter),
        timeZone: options.timeZone,
      });
      const names = [...new Set([...set.series, set.time, ...set.columns.map(({ name }) => name)])];
      show(rows, () => grid(rows, names));
    });

  dataset
    .verb('export <name>', 'Write rows as CSV or Parquet', 'Readings --out readings.parquet')
    .with(odataOptions)
    .option('--top <n>', 'how many (default: all)', numberFrom(0, 2 ** 31))
    .with(fileOptions)
    .run(({ hub, options: { out, format = formatOf(out), ...options } }: Run<Querying & Saving>, name: string) =>
      save(hub, name, { ...odataQuery(options), $format: format }, out),
    );

  dataset
    .verb(
      'report <name>',
      'Write the lowest, mean and highest of each series for each hour, or another period',
      'Readings --per day --from 2030-01-01 --to 2030-01-31 --out january.csv',
    )
    .addOption(new Option('--per <period>', 'a week begins on Monday').choices(REPORT_PERIODS).default('hour'))
    .option('--from <day>', 'the first day, or a time (default: the earliest)', dayOrTime)
    .option('--to <day>', 'the last day, or a time that is left out (default: the latest)', dayOrTime)
    .option('--values <properties>', 'such as Celsius,DoorOpen (default: all numbers)', listOf)
    .option('--by <properties>', 'what gets rows of its own, or "" for all together (default: the series)', listOf)
    .option(...FILTER)
    .option(...OWN_ZONE)
    .with(fileOptions)
    .run(async ({ hub, options }: Run<Omit<ReportChoices, 'format'> & Saving>, name: string) => {
      const { out, format = formatOf(out) } = options;
      const set = await dataSetNamed(hub, name);
      await save(hub, set.name, reportQuery(set, { ...options, format }), out);
      remark(`The periods are by ${set.time}, in ${options.timeZone}.`);
    });
}

async function dataSetNamed(hub: HubClient, name: string): Promise<DataSetView> {
  const { dataSet } = (await hub.call('GET /api/definitions/:name', { name })).status;
  if (dataSet) return dataSet;
  throw new TidegateError('data_set.not_found', `The definition "${name}" has no data set.`, 'Add "dataSet" to it.');
}

async function save(hub: HubClient, name: string, query: Query, out: string | undefined): Promise<void> {
  if (query.$format === 'parquet' && out === undefined && process.stdout.isTTY)
    throw new TidegateError('export.invalid', 'Parquet is not text for a terminal.', 'Give --out.');
  const { body } = await hub.request('GET /odata/:name', { name, query });
  await writeWhole(out, must(body, 'an export has a body')).catch((error) => {
    throw new TidegateError('export.unavailable', `The export is not complete: ${errorText(error)}.`);
  });
}

async function readRows(hub: HubClient, name: string, first: Query): Promise<JsonObject[]> {
  const pages: JsonObject[][] = [];
  for (let query = first; ;) {
    const { value, '@odata.nextLink': next } = await hub.call('GET /odata/:name', { name, query });
    pages.push(value);
    if (!next) return pages.flat();
    // The link may name a public address, which this machine need not reach.
    query = Object.fromEntries(new URL(next, hub.url).searchParams);
  }
}

/** The hub's own columns are left out while they are empty, unless they were asked for. */
function namesToShow(rows: readonly JsonObject[], { select }: Querying): string[] {
  const isShown = (name: string) => select ?? (!name.startsWith('_') || rows.some((row) => row[name] !== null));
  return Object.keys(rows[0] ?? {}).filter(isShown);
}

const grid = (rows: readonly JsonObject[], names: string[]): string =>
  rows.length === 0 ? 'No rows.' : aligned([names, ...rows.map((row) => names.map((name) => cell(row[name], 60)))]);
