import { draftDefinition, uploadFile, type DraftOptions, type UploadOptions } from '#clients/files';
import { DEFINITION, ignoring, type DataSetView, type DefinitionView, type Tagged } from '#core/api';
import { plural, shellWord } from '#core/base';
import { allProperties, type Property } from '#core/definitions';
import type { CliCommand, Run } from '../cli-command.js';
import { importDefinitions } from '../definitions/import.js';
import { draftOptions, labelOptions } from '../definitions/options.js';
import { fileOptions, spellingOptions } from '../file-options.js';
import { KindCommand } from '../kind-command.js';
import { lossOption } from '../losses.js';
import { fields, indentedJson, lines, paragraphs, remark, REPORTER, table, type Columns } from '../output.js';

const keptFor = (days: number | null | undefined) => `kept ${days ? `${days} days` : 'for ever'}`;

const draft = ({ options, settings }: Run<DraftOptions>, name: string, samples: string[]) =>
  draftDefinition(name, samples, options, settings, remark);

export function addDefinitionCommands(program: CliCommand): void {
  const definition = new KindCommand(program, DEFINITION, 'Manage event definitions', 'create Readings sample.json');

  const creates = 'Create a definition and its data set from sample files';
  definition
    .create('create <name> <sample...>', creates, 'Readings sample.json --indexed Sensor,At', {
      bodyOf: draft,
      describe: ({ name, properties }) =>
        paragraphs(
          `Created definition ${name}.`,
          propertyTable(properties),
          `Next: tidegate post ${shellWord(name)} FILE`,
        ),
    })
    .with(draftOptions);

  const infers = 'Print what `create` would make, to edit and import. Needs no hub';
  definition
    .verb('infer <name> <sample...>', infers, 'Readings march.csv > readings.json')
    .with(draftOptions)
    .run(async (...given: Parameters<typeof draft>) => indentedJson(await draft(...given)));

  const columns: Columns<DefinitionView> = {
    definition: 'name',
    folder: 'folder',
    type: 'type',
    version: ({ status }) => status.version,
    'data set': ({ status }) => status.dataSet?.name,
  };
  definition.list('List the definitions', 'No definitions.', columns, '--folder Plant').with(labelOptions);
  definition.show('Show a definition, and how its data set is filling', 'Readings', describe);

  definition
    .verb('export [name]', 'Print a definition as JSON, or all of them', 'Readings > readings.json')
    .run(async ({ hub }: Run, name?: string) => {
      if (name) return indentedJson(portable(await hub.call('GET /api/definitions/:name', { name })));
      return indentedJson((await hub.call('GET /api/definitions')).map(portable));
    });

  definition
    .verb('import <file>', 'Create or change the definitions in a JSON file', 'readings.json')
    .with(lossOption)
    .run(importDefinitions);

  definition
    .verb('schema <name>', "Print the JSON Schema of a definition's events", 'Readings')
    .run(async ({ hub }: Run, name: string) =>
      indentedJson(await hub.call('GET /api/definitions/:name/schema', { name })),
    );

  definition
    .verb('replay <name>', "Try all of a definition's dead letters again", 'Readings')
    .run(async ({ hub }: Run, name: string) => {
      let total = 0;
      for (const consumerGroup of (await hub.call('GET /api/definitions/:name', { name })).status.consumerGroups)
        total += (await hub.call('POST /api/dead-letters/replay', { body: { consumerGroup } })).count;
      return `Replaying ${plural(total, 'dead letter')}.`;
    });

  definition.delete('Delete a definition with its stream, data set and dead letters', 'Readings');
}

export function addPostCommand(program: CliCommand): void {
  program
    .query(
      'post <definition> <file>',
      'Post a JSON, JSON Lines or CSV file of any size',
      'Readings march.csv --backfill',
    )
    .option('--backfill', 'old data, which sends no commands and replaces no newer row')
    .option('--dead-letters', 'post the valid events even if others are faulty, and keep those as dead letters')
    .option('--label <text>', 'post events again that were posted under another label, or none')
    .with(fileOptions, spellingOptions)
    .run(async ({ hub, show, options }: Run<UploadOptions>, name: string, path: string) => {
      const uploaded = await uploadFile(hub, name, path, options, REPORTER);
      const { accepted, deadLetters, repeated } = uploaded;
      const words = lines(
        `Posted ${plural(accepted, 'event')} to ${name}.`,
        deadLetters > 0 &&
          `Kept ${plural(deadLetters, 'dead letter')}: see \`tidegate definition show ${shellWord(name)}\`.`,
        repeated > 0 && `An earlier run has posted ${repeated} more. To post those a second time, give a new --label.`,
      );
      show(uploaded, words);
    });
}

const portable = ({ status, etag, usedBy, ...definition }: Tagged<DefinitionView>) => definition;

async function describe(view: Tagged<DefinitionView>, { hub }: Run): Promise<string> {
  const { format, properties, dataSet, retentionDays, ...rest } = portable(view);
  const { status } = view;
  const asked = status.consumerGroups.map((name) => hub.call('GET /api/consumer-groups/:name', { name }));
  // Not every policy may see groups.
  const groups = (await Promise.all(asked).catch(ignoring('forbidden'))) ?? [];
  return paragraphs(
    fields({
      ...rest,
      version: status.version,
      stream: `${status.stream}, ${keptFor(retentionDays)}`,
      ...(dataSet && status.dataSet && dataSetFields(status.dataSet, dataSet)),
    }),
    propertyTable(properties),
    table(groups, '', { group: 'name', stream: 'stream', lag: ({ lag }) => lag ?? 0, 'dead letters': 'deadLetters' }),
  );
}

function dataSetFields(
  { name, view, series, time, upgrade }: DataSetView,
  { retentionDays, summaryRetentionDays }: NonNullable<DefinitionView['dataSet']>,
) {
  return {
    'data set': `${name}, ${keptFor(retentionDays)}; in SQL ${view}`,
    series: `${series.length > 0 ? `one for each ${series.join(' and ')}` : 'one'}, by ${time}`,
    ...(summaryRetentionDays !== undefined && { summaries: keptFor(summaryRetentionDays) }),
    ...(upgrade && {
      upgrade: `${upgrade.movedRows} of about ${plural(upgrade.rows, 'row')} are moved, and all can be read`,
    }),
  };
}

const propertyTable = (properties: readonly Property[]) =>
  table(allProperties(properties), '', {
    property: ({ path }) => path.join('.'),
    type: ({ property }) => property.dataType + (property.array ? '[]' : ''),
    rules: ({ property }) => (['mandatory', 'indexed'] as const).filter((rule) => property[rule]).join(', ') || null,
    default: ({ property }) => property.defaultValue,
  });
