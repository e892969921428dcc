// What a file asks for, and what is wrong with it as a whole.
import { X509Certificate } from 'node:crypto';
import { authenticationOf } from '#core/api';
import { isJsonObject, type JsonObject } from '#core/base';
import { OWNER_POLICY } from '#core/credentials';
import { Definition } from '#core/definitions';
import type { Plan } from '#languages/stream-sql';
import { clientIdOf } from '../api-paths.js';
import { feedersFirst } from '../definitions/feed-order.js';
import type { Fault, Path } from './faults.js';
import type { EntryOf, HubFile } from './hub-file.js';
import { boundJob, jobState, shownInputs, type JobEntry } from './job-state.js';
import { KINDS, type Kind, type Wanted } from './kinds.js';
import type { StreamNames } from './stream-names.js';

type Refuse = (path: Path, message: string | undefined) => void;

export function wantedBy(
  file: HubFile,
  streams: StreamNames,
  planOf: (job: JobEntry) => Plan,
): { wanted: Wanted[]; faults: Fault[] } {
  const faults: Fault[] = [];
  const each = <Entry extends { name: string }>(
    kind: Kind,
    entries: readonly Entry[] = [],
    read: (entry: Entry, refuse: Refuse) => { state: JsonObject; body?: JsonObject },
  ) =>
    entries.map((entry, index): Wanted => {
      const path = [KINDS[kind].section, index];
      const refuse: Refuse = (within, message) => message && faults.push({ path: [...path, ...within], message });
      return { kind, name: entry.name, path, body: entry, ...read(entry, refuse) };
    });

  const wanted = [
    ...each('authority', file.authorities, ({ certificate }) => ({
      state: { certificate: thumbprintOf(certificate) },
    })),
    ...each('stream', file.streams, ({ name, ...state }) => ({ state })),
    ...feedersFirst(
      each('definition', file.definitions, (definition, refuse) => {
        for (const [index, { stream }] of (definition.feeds ?? []).entries())
          refuse(['feeds', index, 'stream'], streams.faultOf(stream, 'read'));
        return { state: { ...NO_DEFINITION, ...definition, partitions: definition.partitions } };
      }),
      ({ state }) => state.feeds,
    ),
    ...(file.devices ?? []).flatMap(({ modules = [], ...device }, index) => [
      wantedDevice(device, ['devices', index]),
      ...modules.map((module, at) => wantedDevice(module, ['devices', index, 'modules', at], device.id)),
    ]),
    ...each('group', file.consumerGroups, ({ stream }, refuse) => {
      refuse(['stream'], streams.faultOf(stream, 'read'));
      return { state: { stream } };
    }),
    ...each('processor', file.processors, (processor, refuse) => {
      const { name, module = name, consumerGroup = name, stream, settings } = processor;
      refuse(['stream'], streams.faultOf(stream, 'read'));
      return { state: { module, consumerGroup, stream, settings }, body: { ...processor, module } };
    }),
    ...each('job', file.jobs, (job, refuse) => {
      const body = boundJob(job, planOf, streams, refuse);
      return { state: jobState({ ...body, inputs: shownInputs(body.inputs) }), body };
    }),
    ...each('route', file.routes, ({ name, ...state }, refuse) => {
      refuse(['target'], streams.faultOf(state.target, 'write'));
      return { state };
    }),
    ...each('policy', file.policies, ({ name, permissions, key, secondaryKey }, refuse) => {
      if (name === OWNER_POLICY) refuse(['name'], `"${name}" is built in. To fix its key, set TIDEGATE_OWNER_KEY.`);
      return {
        state: { permissions: [...new Set(permissions)].sort(), key, secondaryKey },
        body: { name, permissions, primaryKey: key, secondaryKey },
      };
    }),
  ];
  return { wanted, faults };
}

const NO_DEFINITION = Object.fromEntries(Object.keys(Definition.shape).map((member) => [member, null]));

/** What is no single certificate equals no thumbprint, so the hub gets to say what is wrong with it. */
function thumbprintOf(pem: string): string {
  try {
    return pem.split('BEGIN CERTIFICATE').length > 2 ? '' : new X509Certificate(pem).fingerprint256.replaceAll(':', '');
  } catch {
    return '';
  }
}

function wantedDevice({ id, ...device }: Omit<EntryOf<'devices'>, 'modules'>, path: Path, parent?: string): Wanted {
  const { status, profile = null, topic = null, tags, desired, thumbprint = null, secondaryThumbprint = null } = device;
  const ids = parent ? { id: parent, moduleId: id } : { id };
  const state = {
    ...device,
    ...((thumbprint ?? secondaryThumbprint) && { thumbprint, secondaryThumbprint }),
    profile,
    topic,
    tags: withoutNulls(tags),
    desired: withoutNulls(desired),
  };
  const body = {
    ...ids,
    importMode: 'createOrUpdate',
    status,
    authentication: authenticationOf(device),
    authority: device.authority,
    topicProfile: profile && { ...profile, topic: device.topic },
    tags,
    properties: { desired },
  };
  return { kind: 'device', name: clientIdOf(ids.id, ids.moduleId), path, state, body };
}

/** A twin stores no null. */
const withoutNulls = (value: unknown): unknown =>
  isJsonObject(value)
    ? Object.fromEntries(
        Object.entries(value).flatMap(([name, member]) => (member === null ? [] : [[name, withoutNulls(member)]])),
      )
    : value;
