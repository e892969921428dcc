// What a hub has, in the words of a hub file.
import type { JsonObject } from '#core/base';
import { OWNER_POLICY } from '#core/credentials';
import type { ExportedIdentity } from '#devices/registry';
import { clientIdOf } from '../api-paths.js';
import { membersOf } from '../devices/registry-lines.js';
import type { HubState } from './hub-state.js';
import { jobState } from './job-state.js';
import type { Kind, Resource } from './kinds.js';
import { streamNameIn } from './stream-names.js';

export function presentIn(hub: HubState): Resource[] {
  const each = <Row extends { name: string }>(kind: Kind, rows: readonly Row[], stateOf: (row: Row) => JsonObject) =>
    rows.map((row): Resource => ({ kind, name: row.name, state: stateOf(row) }));
  const named = (stream: string) => streamNameIn(hub, stream);
  return [
    ...each('authority', hub.authorities, ({ thumbprint }) => ({ certificate: thumbprint })),
    ...each(
      'stream',
      hub.streams.filter(({ definition }) => !definition),
      ({ partitions, retentionDays }) => ({ partitions, retentionDays }),
    ),
    ...each('definition', hub.definitions, ({ status, ...definition }) => definition),
    ...hub.devices.map(presentDevice),
    ...each(
      'group',
      hub.groups.filter(({ kind }) => kind === 'reader'),
      ({ stream }) => ({ stream: named(stream) }),
    ),
    ...each('processor', hub.processors, ({ module, settings, stream, consumerGroup }) => ({
      module,
      settings,
      consumerGroup,
      stream: named(stream),
    })),
    ...each('job', hub.jobs, jobState),
    ...each('route', hub.routes, ({ source, condition, target }) => ({
      source: named(source),
      condition,
      target: named(target),
    })),
    ...each(
      'policy',
      hub.policies.filter(({ name }) => name !== OWNER_POLICY),
      ({ permissions, primaryKey, secondaryKey }) => ({
        permissions: permissions.toSorted(),
        key: primaryKey,
        secondaryKey,
      }),
    ),
  ];
}

function presentDevice({
  id,
  moduleId,
  status,
  authentication,
  authority,
  topicProfile,
  tags,
  properties,
}: ExportedIdentity): Resource {
  const { topic, ...profile } = topicProfile ?? {};
  const state = {
    status,
    key: authentication.symmetricKey.primaryKey,
    secondaryKey: authentication.symmetricKey.secondaryKey,
    thumbprint: authentication.x509Thumbprint.primaryThumbprint,
    secondaryThumbprint: authentication.x509Thumbprint.secondaryThumbprint,
    caSigned: authentication.type === 'certificateAuthority',
    authority,
    profile: topicProfile && profile,
    topic,
    tags,
    desired: membersOf(properties.desired),
  };
  return { kind: 'device', name: clientIdOf(id, moduleId), state };
}
