import { exactJson, isJsonObject, type JsonObject } from '#core/base';

export interface Difference {
  /** The member, and the way into it. */
  readonly path: readonly string[];
  readonly from: unknown;
  readonly to: unknown;
}

/** A member that `wanted` leaves undefined is no difference. Within a member, all counts but the order of names. */
export const differencesOf = (present: JsonObject, wanted: JsonObject): Difference[] =>
  Object.entries(wanted).flatMap(([name, to]) =>
    to === undefined ? [] : compare([name], present[name] ?? undefined, to ?? undefined),
  );

function compare(path: readonly string[], from: unknown, to: unknown): Difference[] {
  if (isJsonObject(from) && isJsonObject(to)) {
    const [before, after] = [new Map(Object.entries(from)), new Map(Object.entries(to))];
    return [...new Set([...after.keys(), ...before.keys()])].flatMap((name) =>
      compare([...path, name], before.get(name), after.get(name)),
    );
  }
  if (Array.isArray(from) && Array.isArray(to)) {
    const [before, after] = [byName(from), byName(to)];
    const within = before && after ? compare(path, before, after) : [];
    if (within.length > 0) return within;
    const isSame =
      from.length === to.length && from.every((item, index) => compare(path, item, to[index]).length === 0);
    return isSame ? [] : [{ path, from, to }];
  }
  // The hub's answers keep long numbers as they are written.
  const isSame = from === undefined || to === undefined ? from === to : exactJson(from) === exactJson(to);
  return isSame ? [] : [{ path, from, to }];
}

/** So that a change to a definition names the property. */
function byName(items: readonly unknown[]): JsonObject | undefined {
  const entries = items.flatMap((item) =>
    isJsonObject(item) && typeof item.name === 'string' ? [[item.name, item] as const] : [],
  );
  return entries.length === items.length ? Object.fromEntries(entries) : undefined;
}
