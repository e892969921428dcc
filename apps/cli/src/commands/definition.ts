import type { Command } from 'commander';
import type { DefinitionFilter, DefinitionView, GroupView, Tagged } from '#core/api';
import { exactJson, parseExactJson, plural, TidegateError } from '#core/base';
import { allProperties, type Definition } from '#core/definitions';
import { queryString, route } from '../api-paths.js';
import { hubFor, noun, query, settingsFor, verb, type CommonOptions } from '../define.js';
import { draftDefinition, withDraftOptions, withLabelOptions, type DraftOptions } from '../definitions/draft.js';
import { readText } from '../files.js';
import { ignoring, type HubClient } from '../hub-client.js';
import { importDefinitions } from '../import-definitions.js';
import { deleting, withLossOption, type LossOptions } from '../losses.js';
import { fields, say, shellWord, show, table } from '../output.js';

const address = (name: string) => route`/api/definitions/${name}`;
const sayJson = (value: unknown) => say(exactJson(value, '  '));
const days = (count: number | null) => (count === null ? 'for ever' : `${count} days`);

export function addDefinitionCommands(program: Command): void {
  const definition = noun(program, 'definition', 'Manage event definitions', 'definition create Readings sample.json');

  withDraftOptions(
    query(
      definition,
      'create <name> <sample...>',
      'Create a definition and its data set from sample files',
      'definition create Readings sample.json --indexed Sensor,At',
    ),
  ).action(async (name: string, samples: string[], options: CommonOptions & DraftOptions) => {
    const hub = hubFor(options);
    const body = await draftDefinition(name, samples, options, settingsFor(options));
    const created = await hub.call<DefinitionView>('POST', '/api/definitions', { body });
    show(
      options,
      created,
      () => `Created definition ${name}.\n\n${propertyTable(created)}\n\nNext: tidegate post ${shellWord(name)} FILE`,
    );
  });

  withDraftOptions(
    verb(
      definition,
      'infer <name> <sample...>',
      'Print what `create` would make, to edit and import. Needs no hub',
      'definition infer Readings march.csv > readings.json',
    ),
  ).action(async (name: string, samples: string[], options: CommonOptions & DraftOptions) =>
    sayJson(await draftDefinition(name, samples, options, settingsFor(options))),
  );

  withLabelOptions(query(definition, 'list', 'List the definitions', 'definition list --folder Plant')).action(
    async (options: CommonOptions & DefinitionFilter) => {
      const { folder, type, scope, ownerType, owner } = options;
      const all = await hubFor(options).get<DefinitionView[]>(
        `/api/definitions${queryString({ folder, type, scope, ownerType, owner })}`,
      );
      show(options, all, () =>
        table(all, 'No definitions.', {
          definition: ({ name }) => name,
          folder: (each) => each.folder,
          type: (each) => each.type,
          version: ({ status }) => status.version,
          'data set': ({ status }) => status.dataSet?.name,
        }),
      );
    },
  );

  query(
    definition,
    'show <name>',
    'Show a definition, and how its data set is filling',
    'definition show Readings',
  ).action(async (name: string, options: CommonOptions) => {
    const hub = hubFor(options);
    const view = await hub.get<DefinitionView>(address(name));
    const groups = options.json ? [] : await groupsOf(hub, view);
    show(options, view, () => describe(view, groups));
  });

  verb(
    definition,
    'export [name]',
    'Print a definition as JSON, or all of them',
    'definition export Readings > readings.json',
  ).action(async (name: string | undefined, options: CommonOptions) => {
    const found = await hubFor(options).get<Tagged<DefinitionView> | Tagged<DefinitionView>[]>(
      name ? address(name) : '/api/definitions',
    );
    const portable = ({ status, etag, usedBy, ...rest }: Tagged<DefinitionView>) => rest;
    sayJson(Array.isArray(found) ? found.map(portable) : portable(found));
  });

  withLossOption(
    verb(
      definition,
      'import <file>',
      'Create or change the definitions in a JSON file',
      'definition import readings.json',
    ),
  ).action(async (file: string, options: LossOptions) => {
    const given = [
      parseExactJson(Buffer.from(readText(file)), settingsFor(options).maxJsonDepth),
    ].flat() as (Definition | null)[];
    if (!given.every((each) => typeof each?.name === 'string')) {
      throw new TidegateError(
        'file.invalid',
        `${file} is not a definition with a name.`,
        'For a sample event, use `tidegate definition create`.',
      );
    }
    await importDefinitions(hubFor(options), given as Definition[], options);
  });

  verb(
    definition,
    'schema <name>',
    "Print the JSON Schema of a definition's events",
    'definition schema Readings',
  ).action(async (name: string, options: CommonOptions) =>
    sayJson(await hubFor(options).get(`${address(name)}/schema`)),
  );

  verb(
    definition,
    'replay <name>',
    "Try all of a definition's dead letters again",
    'definition replay Readings',
  ).action(async (name: string, options: CommonOptions) => {
    const hub = hubFor(options);
    let total = 0;
    for (const consumerGroup of (await hub.get<DefinitionView>(address(name))).status.consumerGroups) {
      total += (await hub.call<{ count: number }>('POST', '/api/dead-letters/replay', { body: { consumerGroup } }))
        .count;
    }
    say(`Replaying ${plural(total, 'dead letter')}.`);
  });

  withLossOption(
    verb(
      definition,
      'delete <name>',
      'Delete a definition with its stream, data set and dead letters',
      'definition delete Readings',
    ),
  ).action(deleting('definition', address));
}

/** None, for a policy that may not see groups. */
async function groupsOf(hub: HubClient, { status }: DefinitionView): Promise<GroupView[]> {
  const groups = status.consumerGroups.map((group) => hub.get<GroupView>(route`/api/consumer-groups/${group}`));
  return (await Promise.all(groups).catch(ignoring('forbidden'))) ?? [];
}

function describe(view: DefinitionView, groups: readonly GroupView[]): string {
  const { format, properties, status, dataSet, retentionDays, ...rest } = view;
  const about = fields({
    ...rest,
    version: status.version,
    stream: `${status.stream}, kept ${days(retentionDays)}`,
    'data set':
      status.dataSet && `${status.dataSet.name}, kept ${days(dataSet!.retentionDays)}; in SQL ${status.dataSet.view}`,
  });
  const filling = table(groups, '', {
    group: ({ name }) => name,
    stream: ({ stream }) => stream,
    lag: ({ partitions }) => partitions.reduce((sum, { lag }) => sum + (lag ?? 0), 0),
    'dead letters': ({ deadLetters }) => deadLetters,
  });
  return [about, propertyTable(view), filling].filter(Boolean).join('\n\n');
}

const propertyTable = ({ properties }: Definition) =>
  table(allProperties(properties), '', {
    property: ({ path }) => path.join('.'),
    type: ({ property }) => property.dataType + (property.array ? '[]' : ''),
    rules: ({ property }) => (['mandatory', 'indexed'] as const).filter((rule) => property[rule]).join(', ') || null,
    default: ({ property }) => property.defaultValue,
  });
