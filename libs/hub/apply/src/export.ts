// A hub's resources in the words of a hub file.
import { createHash } from 'node:crypto';
import {
  EXPORTED_SECRET_PREFIX,
  fileWordFor,
  nameMemberOf,
  parentOf,
  slotsOf,
  type Path,
  type ResourceKind,
} from '#core/api';
import { exactJson, parseExact, type JsonObject } from '#core/base';
import type { Stored } from '#platform/resources';

/** With its secrets. What is fixed in a built-in resource is left out, since the settings decide it. */
export function entryOf(kind: ResourceKind, { name, resource, standing }: Stored): JsonObject {
  const nameMember = nameMemberOf(kind);
  const members = Object.keys(kind.schema.shape).filter(
    (member) => member !== nameMember && resource[member] !== undefined && !(standing && kind.fixed?.includes(member)),
  );
  const parent = parentOf(kind, name);
  return {
    [nameMember]: parent === undefined ? name : name.slice(parent.length + 1),
    ...Object.fromEntries(members.map((member) => [fileWordFor(kind, member), resource[member]])),
  };
}

/** Each secret becomes `{env: NAME}`, and its value goes to `secrets`. A parent must come before its children. */
export function sectionOf(kind: ResourceKind, all: readonly Stored[], secrets: Record<string, unknown>): JsonObject[] {
  const section = new Map<string, Record<string, unknown>>();
  const children = kind.inFile?.children?.member;
  for (const stored of all.filter(({ standing }) => standing !== 'owned')) {
    // A store may hand out what it has cached, so the secrets are replaced in a copy.
    const body = parseExact(exactJson(entryOf(kind, stored))) as JsonObject;
    for (const { holder, member, path } of slotsOf({ kind, body }, 'secret')) {
      const value = holder[member];
      // An object is hidden too. If it stayed, a stored `{file}` or `{env}` would be filled in by whoever applies the file.
      if (value === null || value === '' || typeof value === 'boolean') continue;
      const env = variableFor([kind.name, ...stored.name.split('/')], path);
      if (!kind.neverShowsSecrets) secrets[env] = value;
      holder[member] = { env };
    }
    const parent = section.get(parentOf(kind, stored.name) ?? '');
    if (parent && children) ((parent[children] ??= []) as JsonObject[]).push(body);
    else section.set(stored.name, body);
  }
  return [...section.values()];
}

/** Such as HUB_SECRET_DEVICE__SENSOR_1__SECONDARY_KEY. It ends in a hash if other names could give the same letters. */
export function variableFor(owner: readonly string[], path: Path): string {
  const isPlain =
    owner.every((name) => /^[a-z\d]+(-[a-z\d]+)*$/.test(name)) &&
    path.length === 1 &&
    /^[a-z]+([A-Z][a-z]+)*$/.test(String(path[0]));
  const words = [...owner, path.join('_').replace(/(?<=[a-z])(?=[A-Z])/g, '_')];
  const letters = words.map((word) => word.toUpperCase().replace(/[^A-Z\d]/g, '_')).join('__');
  const hash = () =>
    createHash('sha256')
      .update(JSON.stringify([owner, path]))
      .digest('hex')
      .slice(0, 8)
      .toUpperCase();
  return `${EXPORTED_SECRET_PREFIX}${letters}${isPlain ? '' : `_${hash()}`}`;
}
