import type { JsonObject } from '#core/base';
import type { Path } from './faults.js';
import type { Section } from './hub-file.js';

interface Traits {
  readonly section: Section;
  readonly route: string;
  /** Members that only deleting it could change. */
  readonly fixed?: readonly string[];
  /** Members whose values are never shown, since they are long or may hold secrets. */
  readonly unshown?: readonly string[];
}

const KEYS = ['key', 'secondaryKey'];

/** In the order of creation: each may rest on those above it. Policies are last, since the caller's may be among them. */
const TRAITS = {
  authority: { section: 'authorities', route: '/api/certificate-authorities', unshown: ['certificate'] },
  stream: { section: 'streams', route: '/api/streams', fixed: ['partitions'] },
  definition: { section: 'definitions', route: '/api/definitions', fixed: ['partitions'] },
  device: { section: 'devices', route: '/devices', unshown: [...KEYS, 'tags', 'desired'] },
  group: { section: 'consumerGroups', route: '/api/consumer-groups', fixed: ['stream'] },
  processor: {
    section: 'processors',
    route: '/api/processors',
    fixed: ['stream', 'consumerGroup'],
    unshown: ['settings'],
  },
  job: { section: 'jobs', route: '/api/jobs', unshown: ['query', 'inputs', 'outputs', 'functions'] },
  route: { section: 'routes', route: '/api/routes' },
  policy: { section: 'policies', route: '/api/policies', unshown: KEYS },
} satisfies Record<string, Traits>;

export type Kind = keyof typeof TRAITS;
export const KINDS: Record<Kind, Traits> = TRAITS;
export const KIND_ORDER = Object.keys(KINDS) as Kind[];

/** Something that a hub has. A module is a device named `device/module`. */
export interface Resource {
  readonly kind: Kind;
  readonly name: string;
  /** In the file's words, and with defaults filled in, so that two can be compared. */
  readonly state: JsonObject;
}

/** A member that is undefined in its state stays as the hub has it. */
export interface Wanted extends Resource {
  readonly path: Path;
  /** What creates it. */
  readonly body: JsonObject;
}

export const labelOf = ({ kind, name }: Pick<Resource, 'kind' | 'name'>): string =>
  `${kind === 'device' && name.includes('/') ? 'module' : kind} ${name}`;
