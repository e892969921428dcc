import type { Command } from 'commander';
import type { DefinitionView } from '#core/api';
import { errorText, TidegateError, type JsonObject } from '#core/base';
import { queryString, route } from '../api-paths.js';
import { hubFor, noun, query, verb, type CommonOptions } from '../define.js';
import type { HubClient } from '../hub-client.js';
import { numberFrom } from '../option-values.js';
import { aligned, cell, remark, show, table } from '../output.js';
import { writeWhole } from '../write-whole.js';

interface Querying extends CommonOptions, Partial<Record<'filter' | 'select' | 'orderby' | 'apply', string>> {
  readonly top?: number;
}

const ROWS_SHOWN = 50;

const withQueryOptions = (command: Command) =>
  command
    .option('--filter <condition>', `as OData's $filter, such as "Value gt 20 and Sensor eq 's1'"`)
    .option('--select <properties>', 'such as Sensor,Value')
    .option('--orderby <properties>', 'such as "At desc"')
    .option('--apply <steps>', 'such as "groupby((Sensor),aggregate(Value with average as Mean))"');

const addressOf = (name: string, { filter, select, orderby, apply, top }: Querying) =>
  route`/odata/${name}` +
  queryString({ $filter: filter, $select: select, $orderby: orderby, $apply: apply, $top: top });

export function addDataSetCommands(program: Command): void {
  const dataset = noun(program, 'dataset', 'Read data sets', 'dataset query Readings');

  query(dataset, 'list', 'List the data sets', 'dataset list').action(async (options: CommonOptions) => {
    const hub = hubFor(options);
    const sets = [];
    for (const { folder, dataSet, status } of await hub.get<DefinitionView[]>('/api/definitions')) {
      if (!status.dataSet) continue;
      const { name, view } = status.dataSet;
      const path = route`/odata/${name}`;
      sets.push({ name, folder, rows: await hub.get<number>(`${path}/$count`), ...dataSet, view, url: hub.url + path });
    }
    show(options, sets, (all) =>
      table(all, 'No data sets. See `tidegate definition create --help`.', {
        'data set': ({ name }) => name,
        folder: ({ folder }) => folder,
        rows: ({ rows }) => rows,
        'retention days': ({ retentionDays }) => retentionDays ?? 'for ever',
        odata: ({ url }) => url,
      }),
    );
  });

  withQueryOptions(
    query(dataset, 'query <name>', 'Show rows', 'dataset query Readings --filter "Value gt 20" --orderby "At desc"'),
  )
    .option('--top <n>', `how many (default: ${ROWS_SHOWN}, or all with --json)`, numberFrom(0, 2 ** 31))
    .action(async (name: string, options: Querying) => {
      const isCut = options.top === undefined && !options.json;
      const rows = await readRows(
        hubFor(options),
        addressOf(name, isCut ? { ...options, top: ROWS_SHOWN + 1 } : options),
      );
      const hasMore = isCut && rows.splice(ROWS_SHOWN).length > 0;
      show(options, rows, () => grid(rows, options));
      if (hasMore)
        remark(`These are the first ${ROWS_SHOWN} rows. For more, give --top or use \`tidegate dataset export\`.`);
    });

  withQueryOptions(verb(dataset, 'export <name>', 'Write rows as CSV', 'dataset export Readings --out readings.csv'))
    .option('--top <n>', 'how many (default: all)', numberFrom(0, 2 ** 31))
    .option('--out <file>', '(default: standard output)')
    .action(async (name: string, options: Querying & { out?: string }) => {
      const response = await hubFor(options).request('GET', addressOf(name, options), {
        headers: { accept: 'text/csv' },
      });
      await writeWhole(options.out, response.body!).catch((error) => {
        throw new TidegateError('export.unavailable', `The export is not complete: ${errorText(error)}.`);
      });
    });
}

async function readRows(hub: HubClient, first: string): Promise<JsonObject[]> {
  let rows: JsonObject[] = [];
  for (let address: string | undefined = first; address;) {
    const page: { value: JsonObject[]; '@odata.nextLink'?: string } = await hub.get(address);
    rows = rows.concat(page.value);
    // The link may name a public address, which this machine need not reach.
    address = page['@odata.nextLink']?.replace(/^[^?]*/, () => first.split('?')[0]!);
  }
  return rows;
}

/** The hub's own columns are left out while they are empty, unless they were asked for. */
function grid(rows: readonly JsonObject[], { select }: Querying): string {
  if (rows.length === 0) return 'No rows.';
  const names = Object.keys(rows[0]!).filter(
    (name) => select ?? (!name.startsWith('_') || rows.some((row) => row[name] !== null)),
  );
  return aligned([names, ...rows.map((row) => names.map((name) => cell(row[name], 60)))]);
}
