import { writeWhole } from '#clients/files';
import { pathOfRoute, type HubClient, type Query } from '#core/api';
import { errorText, must, TidegateError, type JsonObject } from '#core/base';
import type { CliCommand, OptionSet, Run } from '../cli-command.js';
import { numberFrom } from '../option-values.js';
import { aligned, cell, remark, table } from '../output.js';

interface Querying extends Partial<Record<'filter' | 'select' | 'orderby' | 'apply' | 'out', string>> {
  readonly top?: number;
}

const ROWS_SHOWN = 50;

const odataOptions: OptionSet = (command) =>
  command
    .option('--filter <condition>', `as OData's $filter, such as "Value gt 20 and Sensor eq 's1'"`)
    .option('--select <properties>', 'such as Sensor,Value')
    .option('--orderby <properties>', 'such as "At desc"')
    .option('--apply <steps>', 'such as "groupby((Sensor),aggregate(Value with average as Mean))"');

const odataQuery = ({ out, ...options }: Querying): Query =>
  Object.fromEntries(Object.entries(options).map(([name, value]) => [`$${name}`, value]));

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
      show(rows, () => grid(rows, options));
      if (hasMore)
        remark(`These are the first ${ROWS_SHOWN} rows. For more, give --top or use \`tidegate dataset export\`.`);
    });

  dataset
    .verb('export <name>', 'Write rows as CSV', 'Readings --out readings.csv')
    .with(odataOptions)
    .option('--top <n>', 'how many (default: all)', numberFrom(0, 2 ** 31))
    .option('--out <file>', '(default: standard output)')
    .run(async ({ hub, options }: Run<Querying>, name: string) => {
      const request = { name, query: odataQuery(options), headers: { accept: 'text/csv' } };
      const { body } = await hub.request('GET /odata/:name', request);
      await writeWhole(options.out, must(body, 'an export has a body')).catch((error) => {
        throw new TidegateError('export.unavailable', `The export is not complete: ${errorText(error)}.`);
      });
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
function grid(rows: readonly JsonObject[], { select }: Querying): string {
  if (!rows[0]) return 'No rows.';
  const isShown = (name: string) => select ?? (!name.startsWith('_') || rows.some((row) => row[name] !== null));
  const names = Object.keys(rows[0]).filter(isShown);
  return aligned([names, ...rows.map((row) => names.map((name) => cell(row[name], 60)))]);
}
