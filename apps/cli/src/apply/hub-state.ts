import type { AuthorityView, DefinitionView, GroupView, JobView, ProcessorView } from '#core/api';
import type { ExportedIdentity } from '#devices/registry';
import type { PolicyEntity } from '#platform/access';
import type { StreamEntity } from '#streams/streams';
import { route } from '../api-paths.js';
import type { HubClient } from '../hub-client.js';
import type { EntryOf, HubFile } from './hub-file.js';
import { KINDS, type Kind } from './kinds.js';

/** What the API answers. A list that the file has no use for is empty. */
export interface HubState {
  readonly authorities: readonly AuthorityView[];
  readonly streams: readonly StreamEntity[];
  readonly definitions: readonly DefinitionView[];
  readonly devices: readonly ExportedIdentity[];
  readonly groups: readonly GroupView[];
  readonly processors: readonly ProcessorView[];
  readonly jobs: readonly JobView[];
  readonly routes: readonly EntryOf<'routes'>[];
  readonly policies: readonly PolicyEntity[];
}

/** It asks only for what the file needs, so a file of devices needs no `Manage`. */
export async function readHubState(hub: HubClient, file: HubFile): Promise<HubState> {
  const list = async <Row>(kind: Kind, isNeeded = Boolean(file[KINDS[kind].section])) =>
    isNeeded ? hub.get<Row[]>(KINDS[kind].route) : [];
  // Jobs and routes may write to what `prune` would delete.
  const prunable = file.streams ?? file.definitions;
  const usesStreams = Boolean(prunable ?? file.consumerGroups ?? file.processors ?? file.jobs ?? file.routes);
  const policies: PolicyEntity[] = [];
  for (const { name } of await list<PolicyEntity>('policy')) policies.push(await hub.get(route`/api/policies/${name}`));
  return {
    authorities: await list('authority'),
    streams: await list('stream', usesStreams),
    definitions: await list('definition'),
    devices: file.devices ? await hub.all('GET', '/api/registry') : [],
    groups: await list('group', usesStreams),
    processors: await list('processor'),
    jobs: await list('job', Boolean(file.jobs ?? prunable)),
    routes: await list('route', Boolean(file.routes ?? prunable)),
    policies,
  };
}
