import { z } from 'zod';
import { ResourceName, StreamName } from '#core/base';
import { resourceKind } from './kind.js';

export const NewStream = z.strictObject({
  name: ResourceName,
  partitions: z.int().min(1).max(1024).default(4).describe('Fixed at creation.'),
  retentionDays: z.int().min(1).max(36_500).default(7),
});
export type NewStream = z.output<typeof NewStream>;

export const StreamChange = z.strictObject({ retentionDays: NewStream.shape.retentionDays.unwrap() });
export type StreamChange = z.output<typeof StreamChange>;

export const STREAM = resourceKind({
  name: 'stream',
  section: 'streams',
  path: '/api/streams',
  schema: NewStream,
  nameSchema: StreamName,
  change: { method: 'PATCH', schema: StreamChange },
  readers: ['ServiceConnect', 'Manage'],
  fixed: ['partitions'],
  inFile: { kept: ['partitions', 'retentionDays'] },
});
