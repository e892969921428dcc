// The calls of the API that make a change. Pure.
import type { JsonObject } from '#core/base';
import { queryString, route } from '../api-paths.js';
import { idsOf, type Entry } from '../devices/registry-line.js';
import { KINDS } from './kinds.js';
import type { Change } from './plan.js';

export interface ApiCall {
  readonly method: string;
  readonly path: string;
  readonly body?: JsonObject;
}

/** For all but devices, which go in bulk. */
export function callsFor(change: Change, allowLoss: boolean): ApiCall[] {
  const collection = KINDS[change.kind].route;
  const path = collection + route`/${change.name}`;
  if (change.action === 'delete') return [{ method: 'DELETE', path }];
  const creation = { method: 'POST', path: collection, body: change.body };
  if (change.action === 'create') return [creation];

  const { name, ...body } = change.body;
  const changed = Object.fromEntries(
    change.differences.map(({ path: [member = ''] }) => [member, body[member] ?? change.state[member]]),
  );
  switch (change.kind) {
    case 'authority':
      return [{ method: 'DELETE', path }, creation];
    case 'definition':
      return [{ method: 'PUT', path: path + queryString({ allowLoss }), body: change.body }];
    case 'policy':
    case 'route':
      return [{ method: 'PUT', path, body }];
    default:
      return [{ method: 'PATCH', path, body: changed }];
  }
}

/** A part of the twin that stays is not sent, so that the device hears of no change. */
export function entryFor(change: Change): Entry {
  if (change.action === 'delete') return { ...idsOf(change.name), importMode: 'delete' };
  const entry = change.body as Entry;
  if (change.action === 'create') return entry;
  const differs = (member: string) => change.differences.some(({ path }) => path[0] === member);
  return {
    ...entry,
    tags: differs('tags') ? entry.tags : undefined,
    properties: differs('desired') ? entry.properties : undefined,
  };
}
