// From a file and a hub's state to the changes between them. Pure.
import type { Loss } from '#core/api';
import type { Plan } from '#languages/stream-sql';
import { deviceIdOf } from '../api-paths.js';
import { feedersFirst } from '../definitions/feed-order.js';
import { cell } from '../output.js';
import { clashesIn, usersLeftBehind } from './conflicts.js';
import { differencesOf, type Difference } from './differences.js';
import type { Fault } from './faults.js';
import type { HubFile } from './hub-file.js';
import type { HubState } from './hub-state.js';
import type { JobEntry } from './job-state.js';
import { KIND_ORDER, KINDS, labelOf, type Kind, type Resource, type Wanted } from './kinds.js';
import { presentIn } from './present.js';
import { BUILT_IN_STREAMS, StreamNames } from './stream-names.js';
import { wantedBy } from './wanted.js';

export type Change = (
  | (Wanted & { readonly action: 'create' })
  | (Wanted & { readonly action: 'update'; readonly differences: readonly Difference[] })
  | (Resource & { readonly action: 'delete' })
) & {
  /** Only the hub can count it, so a plan has none yet. */
  readonly loss?: Loss;
};

export interface PlanOptions {
  readonly prune: boolean;
  readonly planQuery: (job: JobEntry) => Plan;
}

export interface HubPlan {
  /** In the order in which they can be made. */
  readonly changes: readonly Change[];
  /** What `prune` would delete. */
  readonly unnamed: readonly Resource[];
  readonly faults: readonly Fault[];
}

/** These go before anything is created, since they hold on to streams and to their groups' names. */
const READERS: readonly Kind[] = ['route', 'job', 'processor', 'group'];

export function planChanges(file: HubFile, hub: HubState, { prune, planQuery }: PlanOptions): HubPlan {
  const streams = new StreamNames(file, hub, prune);
  const { wanted, faults } = wantedBy(file, streams, planQuery);
  const present = new Map(presentIn(hub).map((resource) => [labelOf(resource), resource]));
  const writes = wanted.flatMap((entry): Change[] => {
    const before = present.get(labelOf(entry));
    if (!before) return [{ ...entry, action: 'create' }];
    const differences = differencesOf(before.state, entry.state);
    faults.push(...differences.flatMap((difference) => faultOf(entry, difference) ?? []));
    faults.push(...keptKeyFaults(before, entry));
    return differences.length > 0 ? [{ ...entry, action: 'update', differences }] : [];
  });

  const named = new Set(wanted.map(labelOf));
  const unnamed = [...present.values()].filter(
    (resource) =>
      file[KINDS[resource.kind].section] &&
      !named.has(labelOf(resource)) &&
      !(resource.kind === 'stream' && BUILT_IN_STREAMS.includes(resource.name)),
  );
  // A module goes with its device.
  const isImplied = ({ kind, name }: Resource) =>
    kind === 'device' && name.includes('/') && !named.has(labelOf({ kind, name: deviceIdOf(name) }));
  const doomed = prune ? unnamed.filter((resource) => !isImplied(resource)) : [];
  const doomedOf = (kind: Kind) => {
    const own = doomed.filter((resource) => resource.kind === kind);
    return kind === 'definition' ? feedersFirst(own, ({ state }) => state.feeds).reverse() : own;
  };
  const deletions = (kinds: readonly Kind[]) =>
    kinds.flatMap(doomedOf).map((resource): Change => ({ ...resource, action: 'delete' }));

  const changes = [
    ...deletions(READERS),
    ...writes.filter(({ kind }) => kind !== 'policy'),
    ...deletions(KIND_ORDER.toReversed().filter((kind) => kind !== 'policy' && !READERS.includes(kind))),
    ...writes.filter(({ kind }) => kind === 'policy'),
    ...deletions(['policy']),
  ];
  return {
    changes,
    unnamed: prune ? [] : unnamed,
    faults: [...faults, ...clashesIn(wanted, changes, hub), ...usersLeftBehind(file, doomed, hub)],
  };
}

/** The hub would end the old value of two equal keys, and the next run of the file would bring it back. */
function keptKeyFaults({ state: before }: Resource, { state, path }: Wanted): Fault[] {
  if (!before.key || before.key !== before.secondaryKey) return [];
  const given = ['key', 'secondaryKey'].filter((member) => state[member] !== undefined);
  const kept = given.filter((member) => state[member] === before.key);
  if (given.length < 2 || kept.length !== 1) return [];
  const message =
    'Both keys have this value, so it would go on working after the other is replaced. Replace it too, or leave it out.';
  return [{ path: [...path, ...kept], message }];
}

function faultOf(entry: Wanted, { path: [member = ''], from, to }: Difference): Fault | undefined {
  const fault = (message: string) => ({ path: [...entry.path, member], message });
  if (KINDS[entry.kind].fixed?.includes(member)) {
    const remedy = BUILT_IN_STREAMS.includes(entry.name)
      ? ''
      : `, or delete the ${entry.kind} with all that it holds and apply again`;
    return fault(
      `It is ${cell(from)} for ${labelOf(entry)}, and is fixed at creation, so it cannot become ${cell(to)}. Write ${cell(from)}${remedy}.`,
    );
  }
  return undefined;
}
