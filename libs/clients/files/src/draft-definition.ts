import type { DefinitionFilter } from '#core/api';
import { didYouMean, TidegateError } from '#core/base';
import { addSamples, allProperties, Inferrer, type DataType, type EpochUnit, type Property } from '#core/definitions';
import type { Settings } from '#platform/settings';
import { eventFile, readingOf, type FileChoices } from './local-files.js';
import type { Reporter } from './reporter.js';

export interface DraftOptions extends FileChoices, DefinitionFilter {
  readonly indexed?: string[];
  readonly mandatory?: string[];
  readonly as?: Record<string, DataType>;
  readonly timeProperty?: string;
  readonly epochUnit?: EpochUnit;
  readonly retentionDays?: number;
  readonly dataSet: boolean;
  readonly dataSetRetentionDays?: number;
  /** It is `Infinity` for ever. */
  readonly summaryRetentionDays?: number;
  readonly feed?: string;
  readonly feedDevices?: string[];
}

/** Makes a definition from sample files, and from the choices that samples cannot show. */
export async function draftDefinition(
  name: string,
  samples: readonly string[],
  options: DraftOptions,
  settings: Settings,
  remark: Reporter['remark'],
) {
  const { timeZone, epochUnit, feed, feedDevices, as = {} } = options;
  const inferrer = new Inferrer(settings.maxDefinitionProperties, timeZone);
  for (const path of samples)
    await addSamples(inferrer, eventFile(path, options), readingOf(options, settings, remark));
  const { properties, timeProperty, notes, zoneless } = inferrer.finish(Object.keys(as));

  const undecided = zoneless.find((path) => !Object.hasOwn(as, path));
  if (undecided) {
    const remedy = `Give --time-zone, such as UTC or Europe/Berlin, or keep them as text with --as ${undecided}=String.`;
    throw new TidegateError('sample.invalid', `The times in "${undecided}" state no zone.`, remedy);
  }
  const { dataSetRetentionDays: rowDays, summaryRetentionDays: summaryDays } = options;
  if ((rowDays || summaryDays) && !options.dataSet) {
    const option = `--${rowDays ? 'data-set' : 'summary'}-retention-days`;
    throw new TidegateError('input.invalid', `${option} cannot go with --no-data-set.`);
  }
  if (feedDevices && !feed) throw new TidegateError('input.invalid', '--feed-devices needs --feed.');
  for (const note of notes) remark(note);

  const find = (path: string) => propertyAt(properties, path);
  for (const path of options.indexed ?? []) Object.assign(find(path), { indexed: true });
  for (const path of options.mandatory ?? []) Object.assign(find(path), { mandatory: true });
  for (const [path, dataType] of Object.entries(as)) Object.assign(find(path), { dataType });
  const { folder, type, scope, ownerType, owner, retentionDays } = options;
  return {
    ...{ name, folder, type, scope, ownerType, owner, retentionDays },
    dataSet: options.dataSet
      ? { retentionDays: rowDays ?? null, summaryRetentionDays: summaryDays === Infinity ? null : summaryDays }
      : undefined,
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
  const remedy = didYouMean(wanted, [...all.keys()]);
  throw new TidegateError('input.invalid', `The samples have no property "${wanted}".`, remedy);
}
