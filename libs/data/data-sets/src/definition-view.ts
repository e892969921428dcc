import type { DataSetView, DefinitionFilter, DefinitionView } from '#core/api';
import type { Definition } from '#core/definitions';
import type { StoredDefinition } from './catalog.js';
import { layoutOf } from './tables/layout.js';
import { viewName } from './tables/names.js';

export function viewOf(
  stored: StoredDefinition,
  groups: readonly { name: string }[],
  upgrade: DataSetView['upgrade'],
): DefinitionView {
  const consumerGroups = groups.map(({ name }) => name);
  const { definition, version, stream, setName, columns } = stored;
  const layout = layoutOf(stored);
  const history = { series: layout.series.map(({ name }) => name), time: layout.time.name, upgrade };
  const dataSet = definition.dataSet ? { name: setName, view: viewName(setName), columns, ...history } : null;
  return { ...definition, status: { version, stream, consumerGroups, dataSet } };
}

export function matches(definition: Definition, { folder, ...labels }: DefinitionFilter): boolean {
  const folded = (text = '') => text.toLowerCase();
  return (
    (!folder || `${folded(definition.folder)}/`.startsWith(`${folded(folder)}/`)) &&
    Object.entries(labels).every(([name, label]) => folded(definition[name as keyof typeof labels]) === folded(label))
  );
}
