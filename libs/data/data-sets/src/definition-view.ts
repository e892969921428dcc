import type { DefinitionFilter } from '#core/api';
import type { Column, Definition } from '#core/definitions';
import type { StoredDefinition } from '#streams/streams';
import { viewName } from './table.js';

export interface DefinitionView extends Definition {
  readonly status: {
    readonly version: number;
    readonly stream: string;
    /** They hold its dead letters: its own group first, then one for each feed. */
    readonly consumerGroups: readonly string[];
    readonly dataSet: { readonly name: string; readonly view: string; readonly columns: readonly Column[] } | null;
  };
}

export function viewOf(stored: StoredDefinition, consumerGroups: readonly string[]): DefinitionView {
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
