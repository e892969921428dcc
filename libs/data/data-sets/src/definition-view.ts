import type { DefinitionFilter, DefinitionView } from '#core/api';
import { itemAt } from '#core/base';
import { seriesColumns, type Definition } from '#core/definitions';
import type { StoredDefinition } from './catalog.js';
import { viewName } from './table.js';

export function viewOf(stored: StoredDefinition, groups: readonly { name: string }[]): DefinitionView {
  const consumerGroups = groups.map(({ name }) => name);
  const { definition, version, stream, setName, columns } = stored;
  const places = seriesColumns(definition, columns);
  const series = places.key.length > 0 ? places.series.map((place) => itemAt(columns, place).name) : ['_DeviceId'];
  const time = columns[places.time ?? -1]?.name ?? '_EnqueuedTime';
  const dataSet = definition.dataSet ? { name: setName, view: viewName(setName), columns, series, time } : null;
  return { ...definition, status: { version, stream, consumerGroups, dataSet } };
}

export function matches(definition: Definition, { folder, ...labels }: DefinitionFilter): boolean {
  const folded = (text = '') => text.toLowerCase();
  return (
    (!folder || `${folded(definition.folder)}/`.startsWith(`${folded(folder)}/`)) &&
    Object.entries(labels).every(([name, label]) => folded(definition[name as keyof typeof labels]) === folded(label))
  );
}
