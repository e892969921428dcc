// The decisions of `apply` that need no hub.
import {
  fileWordFor,
  labelOf,
  parentOf,
  type FileEntry,
  type FileFault,
  type PlannedChange,
  type Reference,
  type ResourceKind,
} from '#core/api';
import { exactJson, type JsonObject } from '#core/base';
import type { Stored } from '#platform/resources';
import { differencesOf, type Difference } from './differences.js';

export const namespaceOf = ({ name, namespace = name }: ResourceKind): string => namespace;

/** Each with the name of the kind that it leads to. */
export const referencesOf = (kind: ResourceKind, resource: JsonObject): (Reference & { readonly to: string })[] =>
  Object.entries(kind.refersTo ?? {}).flatMap(([to, find]) =>
    find(resource).map((reference) => ({ ...reference, to })),
  );

/** Each comes after those of its own kind that it uses, as a definition comes after one that feeds it. */
export function usedFirst<Item extends { readonly name: string; readonly resource: JsonObject }>(
  kind: ResourceKind,
  items: readonly Item[],
): Item[] {
  const unsorted = new Map(items.map((item) => [item.name, item]));
  const sorted: Item[] = [];
  const add = (name: string) => {
    const item = unsorted.get(name);
    if (!item) return;
    unsorted.delete(name);
    for (const used of kind.refersTo?.[namespaceOf(kind)]?.(item.resource) ?? []) add(used.name);
    sorted.push(item);
  };
  for (const { name } of items) add(name);
  return sorted;
}

/** What `prune` would delete. A child goes with its parent, and is not listed beside it. */
export function unnamedOf(kind: ResourceKind, stored: readonly Stored[], entries: readonly FileEntry[]): Stored[] {
  const named = new Set(entries.filter((entry) => entry.kind === kind).map(({ name }) => name));
  return stored.filter(({ name, standing }) => {
    const parent = parentOf(kind, name);
    return !standing && !named.has(name) && (parent === undefined || named.has(parent));
  });
}

/** Without the members that the entry leaves as the hub has them. */
export function withoutKept({ kind, body }: FileEntry, resource: JsonObject): JsonObject {
  const isKept = (member: string) => kind.inFile?.kept?.includes(member) && !(fileWordFor(kind, member) in body);
  return Object.fromEntries(Object.entries(resource).filter(([member]) => !isKept(member)));
}

export function changesBetween(kind: ResourceKind, before: JsonObject, wanted: JsonObject): Difference[] {
  const counts = (member: string) =>
    !kind.initial?.includes(member) && !(kind.inFile?.kept?.includes(member) && wanted[member] === undefined);
  return differencesOf(before, wanted, Object.keys({ ...wanted, ...before }).filter(counts));
}

export function fixedFaults(
  { kind, name, path }: FileEntry,
  before: Stored,
  differences: readonly Difference[],
): FileFault[] {
  const text = (value: unknown) => (typeof value === 'string' ? value : exactJson(value));
  const orDelete = before.standing ? '' : `, or delete the ${kind.name} with all that it holds and apply again`;
  return differences
    .filter(({ path: [member] }) => kind.fixed?.includes(member))
    .map(({ path: [member], from, to }) => ({
      path: [...path, fileWordFor(kind, member)],
      message: `It is ${text(from)} for ${labelOf({ kind: kind.name, name })}, and is fixed at creation, so it cannot become ${text(to)}. Write ${text(from)}${orDelete}.`,
    }));
}

export function shownDifferences(kind: ResourceKind, differences: readonly Difference[]): PlannedChange['differences'] {
  const { secret = [], texts = [], tables = [], unshown = [] } = kind;
  const hidden = [...secret, ...texts, ...tables, ...unshown].map((pattern) => pattern.split('.')[0]);
  return differences.map(({ path: [member, ...within], from = null, to = null }) => ({
    member: [fileWordFor(kind, member), ...within].join('.'),
    ...(!hidden.includes(member) && { from, to }),
  }));
}

/** The whole resource as the body of a change. A member that it lacks is there as undefined, which sets it back. */
export const changeTo = (kind: ResourceKind, resource: JsonObject): JsonObject =>
  Object.fromEntries(Object.keys(kind.change?.schema.shape ?? {}).map((member) => [member, resource[member]]));
