import { exactJson, ExactNumber, isJsonObject, type JsonObject } from '#core/base';

export interface Difference {
  /** The member, and the way into it. */
  readonly path: readonly [string, ...string[]];
  readonly from: unknown;
  readonly to: unknown;
}

/** A member that is null counts as absent. Within a member, all counts but the order of names. */
export const differencesOf = (present: JsonObject, wanted: JsonObject, members: readonly string[]): Difference[] =>
  members.flatMap((name) => compare([name], present[name] ?? undefined, wanted[name] ?? undefined));

function compare(path: Difference['path'], from: unknown, to: unknown): Difference[] {
  if (isJsonObject(from) && isJsonObject(to)) {
    const before = new Map(Object.entries(from));
    const after = new Map(Object.entries(to));
    const names = new Set([...after.keys(), ...before.keys()]);
    return [...names].flatMap((name) => compare([...path, name], before.get(name), after.get(name)));
  }
  if (Array.isArray(from) && Array.isArray(to)) {
    const before = byName(from);
    const after = byName(to);
    const within = before && after ? compare(path, before, after) : [];
    if (within.length > 0) return within;
    const isSame =
      from.length === to.length && from.every((item, index) => compare(path, item, to[index]).length === 0);
    return isSame ? [] : [{ path, from, to }];
  }
  return isSameValue(from, to) ? [] : [{ path, from, to }];
}

function isSameValue(from: unknown, to: unknown): boolean {
  if (from === undefined || to === undefined) return from === to;
  // The hub keeps a long number as it was written, and a file has it in quotes.
  return (from instanceof ExactNumber && from.text === to) || exactJson(from) === exactJson(to);
}

/** So that a change to a definition names the property. */
function byName(items: readonly unknown[]): JsonObject | undefined {
  const entries = items.flatMap((item) =>
    isJsonObject(item) && typeof item.name === 'string' ? [[item.name, item] as const] : [],
  );
  return entries.length === items.length ? Object.fromEntries(entries) : undefined;
}
