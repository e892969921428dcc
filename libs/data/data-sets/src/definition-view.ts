import type { DefinitionFilter, DefinitionView } from '#core/api';
import type { Definition } from '#core/definitions';
import type { StoredDefinition } from './catalog.js';
import { viewName } from './table.js';

export function viewOf(stored: StoredDefinition, groups: readonly { name: string }[]): DefinitionView {
  const consumerGroups = groups.map(({ name }) => name);
  const { definition, version, stream, setName, columns } = stored;
  const dataSet = definition.dataSet ? { name: setName, view: viewName(setName), columns } : null;
  return { ...definition, status: { version, stream, consumerGroups, dataSet } };
}

export function matches(definition: Definition, { folder, ...labels }: DefinitionFilter): boolean {
  const folded = (text = '') => text.toLowerCase();
  return (
    (!folder || `${folded(definition.folder)}/`.startsWith(`${folded(folder)}/`)) &&
    Object.entries(labels).every(([name, label]) => folded(definition[name as keyof typeof labels]) === folded(label))
  );
}
