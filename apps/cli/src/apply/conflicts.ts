// Faults that lie between two things. The hub would find them only halfway through, or not at all.
import type { Fault } from './faults.js';
import type { HubFile } from './hub-file.js';
import type { HubState } from './hub-state.js';
import { KINDS, labelOf, type Resource, type Wanted } from './kinds.js';
import type { Change } from './plan.js';
import { streamNameIn } from './stream-names.js';

/** The names that it takes. Streams share theirs with definitions, and all that reads has a consumer group. */
function claimsOf(resource: Resource): string[] {
  const { kind, name, state } = resource;
  if (kind === 'stream' || kind === 'definition') return [`stream or definition named "${name}"`];
  const own = `${labelOf(resource).split(' ')[0]} named "${name}"`;
  if (kind === 'processor') return [own, groupClaim(state.consumerGroup as string)];
  if (kind === 'route') return [own, groupClaim(`route-${name}`)];
  return [kind === 'job' || kind === 'group' ? groupClaim(name) : own];
}

const groupClaim = (name: string) => `consumer group named "${name}"`;

export function clashesIn(wanted: readonly Wanted[], changes: readonly Change[], hub: HubState): Fault[] {
  const faults: Fault[] = [];
  const inFile = new Set<string>();
  for (const entry of wanted) {
    const [taken] = claimsOf(entry).filter((claim) => inFile.size === inFile.add(claim).size);
    if (taken) faults.push({ path: entry.path, message: `The file has another ${taken}.` });
  }
  if (faults.length > 0) return faults;

  const inHub = new Set([
    ...hub.groups.map(({ name }) => groupClaim(name)),
    ...hub.streams.flatMap(({ name, definition }) => claimsOf({ kind: 'stream', name: definition ?? name, state: {} })),
  ]);
  for (const change of changes) {
    if (change.action === 'delete') claimsOf(change).forEach((claim) => inHub.delete(claim));
    if (change.action !== 'create') continue;
    const taken = claimsOf(change).find((claim) => inHub.has(claim));
    if (taken)
      faults.push({
        path: change.path,
        message: `The hub has another ${taken}. Choose another name, or delete that first.`,
      });
  }
  return faults;
}

const SECTIONS_BY_GROUP_KIND: Partial<Record<string, keyof HubFile>> = {
  reader: 'consumerGroups',
  processor: 'processors',
  job: 'jobs',
  definition: 'definitions',
};

interface Use {
  readonly user: string;
  readonly how: 'reads' | 'writes to';
  /** A stream's or a definition's name. */
  readonly used: string;
}

/** Only of the sections that the file lacks. What it names is checked with its entry, and the rest is pruned. */
function usesOutside(file: HubFile, hub: HubState): Use[] {
  const uses = (user: string, how: Use['how'], names: readonly string[]) =>
    [...new Set(names.map((name) => streamNameIn(hub, name)))].map((used): Use => ({ user, how, used }));
  const namesIn = (bindings: Record<string, object>, members: readonly string[]) =>
    Object.values(bindings).flatMap((binding) =>
      members.flatMap((member) => (binding as Record<string, string>)[member] ?? []),
    );
  return [
    ...hub.groups
      .filter(({ kind }) => !file[SECTIONS_BY_GROUP_KIND[kind] ?? 'routes'])
      .flatMap(({ name, stream, partitions }) =>
        uses(`consumer group "${name}"`, 'reads', [stream, ...partitions.flatMap((each) => each.stream ?? [])]),
      ),
    ...(file.jobs ? [] : hub.jobs).flatMap(({ name, inputs, outputs }) => [
      ...uses(`job "${name}"`, 'reads', namesIn(inputs, ['dataSet'])),
      ...uses(`job "${name}"`, 'writes to', namesIn(outputs, ['stream', 'definition'])),
    ]),
    ...(file.routes ? [] : hub.routes).flatMap(({ name, target }) => uses(`route "${name}"`, 'writes to', [target])),
  ];
}

/** A stream or definition that is pruned, while something that the file says nothing of uses it. */
export function usersLeftBehind(file: HubFile, doomed: readonly Resource[], hub: HubState): Fault[] {
  const uses = usesOutside(file, hub);
  return doomed
    .filter(({ kind }) => kind === 'stream' || kind === 'definition')
    .flatMap((resource) =>
      uses
        .filter(({ used }) => used === resource.name)
        .map(({ user, how }) => ({
          path: [KINDS[resource.kind].section],
          message: `Pruning would delete ${labelOf(resource)}, which the ${user} ${how}. Name "${resource.name}" in the file, or delete what uses it first.`,
        })),
    );
}
