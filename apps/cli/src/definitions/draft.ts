import { Option, type Command } from 'commander';
import type { DefinitionFilter } from '#core/api';
import { didYouMean, parseInput, TidegateError } from '#core/base';
import { addSamples, allProperties, DataType, EpochUnit, Inferrer, type Property } from '#core/definitions';
import type { Settings } from '#platform/settings';
import { eventFile, readingOf, withFileOptions, type FileChoices } from '../files.js';
import { numberFrom, pairs } from '../option-values.js';
import { remark } from '../output.js';

export interface DraftOptions extends FileChoices, DefinitionFilter {
  readonly indexed?: string[];
  readonly mandatory?: string[];
  readonly as?: Record<string, DataType>;
  readonly timeProperty?: string;
  readonly epochUnit?: EpochUnit;
  readonly retentionDays?: number;
  readonly dataSet: boolean;
  readonly dataSetRetentionDays?: number;
  readonly feed?: string;
  readonly feedDevices?: string[];
}

const names = (text: string, earlier: string[] = []) => [...earlier, ...text.split(',').map((name) => name.trim())];
const days = numberFrom(0.0001, 36_500, 'number');

export const withLabelOptions = (command: Command): Command =>
  command
    .option('--folder <path>', 'such as Plant/Line1')
    .option('--type <label>')
    .option('--scope <label>')
    .option('--owner-type <label>')
    .option('--owner <label>');

export const withDraftOptions = (command: Command): Command =>
  withLabelOptions(withFileOptions(command))
    .option('--indexed <properties>', 'the key: of events with equal values here, the last sent stays', names)
    .option('--mandatory <properties>', 'such as Sensor,Place.Hall', names)
    .option(
      '--as <property=type>',
      'another type than the samples suggest',
      pairs((type) => parseInput(DataType, type, '--as')),
    )
    .option('--time-property <property>', 'the time that charts use (default: the only DateTime)')
    .addOption(new Option('--epoch-unit <unit>', 'for times that are sent as numbers').choices(EpochUnit.options))
    .option('--retention-days <n>', 'how long its stream keeps events (default: 7)', days)
    .option('--data-set-retention-days <n>', 'how long its data set keeps rows (default: for ever)', days)
    .option('--no-data-set', 'keep its events in the stream alone')
    .option('--feed <stream>', 'fill the data set from this stream too, such as telemetry')
    .option('--feed-devices <ids>', "only with these devices' events", names);

/** A definition from sample files, and the choices that samples cannot show. */
export async function draftDefinition(
  name: string,
  samples: readonly string[],
  options: DraftOptions,
  settings: Settings,
): Promise<object> {
  const {
    folder,
    type,
    scope,
    ownerType,
    owner,
    retentionDays,
    timeZone,
    epochUnit,
    feed,
    feedDevices,
    as = {},
  } = options;
  const inferrer = new Inferrer(settings.maxDefinitionProperties, timeZone);
  for (const path of samples) await addSamples(inferrer, eventFile(path, options), readingOf(options, settings));
  const { properties, timeProperty, notes, zoneless } = inferrer.finish(Object.keys(as));

  const undecided = zoneless.find((path) => !Object.hasOwn(as, path));
  if (undecided) {
    const remedy = `Give --time-zone, such as UTC or Europe/Berlin, or keep them as text with --as ${undecided}=String.`;
    throw new TidegateError('sample.invalid', `The times in "${undecided}" state no zone.`, remedy);
  }
  if (options.dataSetRetentionDays && !options.dataSet)
    throw new TidegateError('input.invalid', '--data-set-retention-days cannot go with --no-data-set.');
  if (feedDevices && !feed) throw new TidegateError('input.invalid', '--feed-devices needs --feed.');
  for (const note of notes) remark(note);

  const find = (path: string) => propertyAt(properties, path);
  for (const path of options.indexed ?? []) Object.assign(find(path), { indexed: true });
  for (const path of options.mandatory ?? []) Object.assign(find(path), { mandatory: true });
  for (const [path, dataType] of Object.entries(as)) Object.assign(find(path), { dataType });
  return {
    ...{ name, folder, type, scope, ownerType, owner, retentionDays },
    dataSet: options.dataSet ? { retentionDays: options.dataSetRetentionDays ?? null } : undefined,
    timeProperty:
      options.timeProperty ?? (timeProperty && find(timeProperty).dataType === 'DateTime' ? timeProperty : undefined),
    timeZone,
    epochUnit,
    feeds: feed && [{ stream: feed, devices: feedDevices }],
    properties,
  };
}

function propertyAt(properties: readonly Property[], wanted: string): Property {
  const all = new Map(allProperties(properties).map(({ path, property }) => [path.join('.'), property]));
  const found = all.get(wanted);
  if (found) return found;
  throw new TidegateError(
    'input.invalid',
    `The samples have no property "${wanted}".`,
    didYouMean(wanted, [...all.keys()]),
  );
}
