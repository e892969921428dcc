// These compare and join versions of a document. A list counts as one value, and an undefined member as absent.
import { isRecord, jsonOf } from './json';

export interface Change {
  /** It is a dotted path. */
  readonly member: string;
  readonly value: unknown;
}

const namesIn = (...records: object[]) => [...new Set(records.flatMap((record) => Object.keys(record)))];

export function isSame(a: unknown, b: unknown): boolean {
  if (Array.isArray(a) && Array.isArray(b)) return a.length === b.length && a.every((item, at) => isSame(item, b[at]));
  if (isRecord(a) && isRecord(b)) return namesIn(a, b).every((name) => isSame(a[name], b[name]));
  return jsonOf(a) === jsonOf(b);
}

export function changesBetween(before: unknown, after: unknown, member = ''): Change[] {
  if (!isRecord(before) || !isRecord(after)) return isSame(before, after) ? [] : [{ member, value: after }];
  return namesIn(before, after).flatMap((name) =>
    changesBetween(before[name], after[name], member ? `${member}.${name}` : name),
  );
}

/** Has the changes of both. Where both have changed one value, it has mine. */
export function merged(before: unknown, mine: unknown, theirs: unknown): unknown {
  if (!isRecord(before) || !isRecord(mine) || !isRecord(theirs)) return isSame(before, mine) ? theirs : mine;
  return Object.fromEntries(
    namesIn(mine, theirs).map((name) => [name, merged(before[name], mine[name], theirs[name])]),
  );
}
