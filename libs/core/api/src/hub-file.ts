// The shape of a hub file, which the command line reads and the hub carries out.
import { z } from 'zod';
import { didYouMean, isJsonObject, plainWording, type JsonObject } from '#core/base';
import type { Path, ResourceKind } from './resources/kind.js';
import { KINDS } from './resources/kinds.js';
import { matcherOf } from './resources/secrets.js';

export interface FileFault {
  readonly path: Path;
  readonly message: string;
}

export interface FileEntry {
  readonly kind: ResourceKind;
  /** Empty if the entry has none. */
  readonly name: string;
  readonly path: Path;
  readonly body: JsonObject;
}

export interface FileOutline {
  /** The kinds whose sections the file has, in the order of creation. */
  readonly kinds: readonly ResourceKind[];
  readonly entries: readonly FileEntry[];
  readonly faults: readonly FileFault[];
}

/** Begins the names of the variables in an export. One that is not set stands for the value that the hub has. */
export const EXPORTED_SECRET_PREFIX = 'HUB_SECRET_';

export const nameMemberOf = (kind: ResourceKind): string => kind.inFile?.nameMember ?? 'name';

export const fileWordFor = (kind: ResourceKind, member: string): string => kind.inFile?.words?.[member] ?? member;

/** For a child such as a module, the name of its parent. */
export const parentOf = (kind: ResourceKind, name: string): string | undefined =>
  kind.inFile?.children && name.includes('/') ? name.split('/')[0] : undefined;

/** Such as "stream alerts". */
export function labelOf({ kind, name }: { readonly kind: string; readonly name: string }): string {
  const children = KINDS.find((each) => each.name === kind)?.inFile?.children;
  return `${children && name.includes('/') ? children.noun : kind} ${name}`;
}

const unknownMember = (member: string, known: readonly string[]) =>
  `It is not known here. ${didYouMean(member, known) ?? `Choose from ${known.join(', ')}.`}`;

/** Finds the entries, and does not look into them. */
export function outlineOf(file: unknown): FileOutline {
  if (!isJsonObject(file))
    return {
      kinds: [],
      entries: [],
      faults: [{ path: [], message: 'Expected sections such as "devices:" or "jobs:"' }],
    };
  const sections = KINDS.map(({ section }) => section);
  const entries: FileEntry[] = [];
  const faults: FileFault[] = Object.keys(file)
    .filter((section) => !sections.includes(section))
    .map((section) => ({ path: [section], message: unknownMember(section, sections) }));

  function addList(kind: ResourceKind, list: unknown, listPath: Path, prefix: string): void {
    if (!Array.isArray(list)) {
      faults.push({ path: listPath, message: 'Expected a list, each entry after a "-", or [] for none' });
      return;
    }
    for (const [index, item] of (list as unknown[]).entries()) {
      const path = [...listPath, index];
      const given = typeof item === 'string' ? { [nameMemberOf(kind)]: item } : item;
      if (!isJsonObject(given)) {
        faults.push({ path, message: 'Expected a name, or names with values' });
        continue;
      }
      const ownName = given[nameMemberOf(kind)];
      const name = prefix + (typeof ownName === 'string' ? ownName.normalize() : '');
      const member = prefix ? undefined : kind.inFile?.children?.member;
      entries.push({ kind, name, path, body: given });
      if (member && member in given) addList(kind, given[member], [...path, member], `${name}/`);
    }
  }

  const kinds = KINDS.filter(({ section }) => section in file);
  for (const kind of kinds) addList(kind, file[kind.section], [kind.section], '');
  return { kinds, entries, faults };
}

/** The resource in the words of its schema, or else what is wrong with the entry. */
export function parseEntry({ kind, name, path, body }: FileEntry): { resource?: JsonObject; faults: FileFault[] } {
  const { words = {}, children, defaults } = kind.inFile ?? {};
  const [member, word] = Object.entries(words).find(([member]) => member in body) ?? [];
  if (member) return { faults: [{ path: [...path, member], message: `In a file it is called "${word}"` }] };
  const members = Object.entries(body)
    .filter(([member]) => member !== children?.member || parentOf(kind, name) !== undefined)
    .map(([word, value]) => [Object.keys(words).find((member) => words[member] === word) ?? word, value] as const);
  const parsed = kind.schema.safeParse(
    { ...defaults?.(name), ...Object.fromEntries(members) },
    { error: wordingFor(kind) },
  );
  if (parsed.success) return { resource: { ...parsed.data, [nameMemberOf(kind)]: name }, faults: [] };
  const faults = parsed.error.issues.flatMap((issue) => faultsOf(issue));
  return { faults: faults.map((fault) => ({ ...fault, path: [...path, ...inFileWords(kind, fault.path)] })) };
}

export const inFileWords = (kind: ResourceKind, path: Path): Path =>
  path.map((step, depth) => (depth === 0 ? fileWordFor(kind, String(step)) : step));

const wordingFor =
  (kind: ResourceKind): z.core.$ZodErrorMap =>
  (issue) => {
    if (issue.code === 'unrecognized_keys' && issue.inst instanceof z.ZodObject) {
      const known = Object.keys(issue.inst.shape).map((member) => fileWordFor(kind, member));
      const children = issue.path?.length ? [] : (kind.inFile?.children?.member ?? []);
      return unknownMember(issue.keys[0] ?? '', known.concat(children));
    }
    if (issue.code !== 'invalid_type') return plainWording(issue);
    if ((issue.input ?? null) === null) return 'It needs a value';
    const isQuoted = issue.expected === 'number' && typeof issue.input === 'string' && /^\d+$/.test(issue.input);
    return isQuoted ? 'Expected a number, without quotes' : plainWording(issue);
  };

/** Where a value has the members of just one of several forms, what is wrong lies within that form. */
function faultsOf(issue: z.core.$ZodIssue, within: Path = []): FileFault[] {
  const path = [...within, ...(issue.path as Path)];
  if (issue.code === 'invalid_union') {
    const [meant, ...others] = issue.errors.filter((issues) => issues.every((inner) => inner.path.length > 0));
    if (meant && others.length === 0) return meant.flatMap((inner) => faultsOf(inner, path));
  }
  const member = issue.code === 'unrecognized_keys' ? issue.keys.slice(0, 1) : [];
  return [{ path: [...path, ...member], message: issue.message }];
}

/** A place in an entry whose value can be replaced. */
export interface Slot {
  readonly holder: Record<string, unknown>;
  readonly member: string;
  readonly path: Path;
}

const compiled = new WeakMap<readonly string[], RegExp>();

/** The members of an entry that the kind's patterns of that sort match. */
export function slotsOf({ kind, body }: Pick<FileEntry, 'kind' | 'body'>, sort: 'secret' | 'texts' | 'tables'): Slot[] {
  const patterns = kind[sort];
  if (!patterns) return [];
  const matcher = compiled.get(patterns) ?? matcherOf(patterns.map((pattern) => fileWordFor(kind, pattern)));
  compiled.set(patterns, matcher);

  const within = (holder: JsonObject, above: Path): Slot[] =>
    Object.entries(holder).flatMap(([member, value]) => {
      const path = [...above, member];
      if (matcher.test(path.join('.'))) return { holder, member, path };
      return typeof value === 'object' && value !== null ? within(value as JsonObject, path) : [];
    });
  return within(body, []);
}

/** The NAME of `{env: NAME}`, or the PATH of `{file: PATH}`. */
export function sourceIn(value: unknown, source: 'env' | 'file'): string | undefined {
  const given = isJsonObject(value) && Object.keys(value).length === 1 ? value[source] : undefined;
  return typeof given === 'string' ? given : undefined;
}
