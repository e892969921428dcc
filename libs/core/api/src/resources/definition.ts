import { z } from 'zod';
import { StreamName } from '#core/base';
import { Definition, Folder } from '#core/definitions';
import { resourceKind } from './kind.js';

const Ignored = z.unknown().optional().describe('Ignored, so that what the hub answered can be sent back.');

export const DefinitionInput = Definition.extend({ status: Ignored, notes: Ignored, etag: Ignored, usedBy: Ignored });
export type DefinitionInput = z.output<typeof DefinitionInput>;

const ChangeOptions = z.strictObject({
  allowLoss: z
    .stringbool()
    .optional()
    .describe('Lets a shorter retention, or removing the data set or a feed, delete data.'),
});

export const DefinitionFilter = Definition.pick({ type: true, scope: true, ownerType: true, owner: true }).extend({
  folder: Folder.optional().describe('Its subfolders count too.'),
});
export type DefinitionFilter = z.output<typeof DefinitionFilter>;

export const DEFINITION = resourceKind({
  name: 'definition',
  section: 'definitions',
  path: '/api/definitions',
  schema: DefinitionInput,
  nameSchema: StreamName,
  listQuery: DefinitionFilter,
  change: { method: 'PUT', schema: DefinitionInput, query: ChangeOptions },
  readers: ['DataRead', 'DataWrite', 'Manage'],
  isExact: true,
  fixed: ['partitions'],
  initial: ['status', 'notes', 'etag', 'usedBy'],
  namespace: 'stream',
  refersTo: {
    stream: ({ feeds = [] }) =>
      feeds.map(({ stream }, index) => ({ name: stream, path: ['feeds', index, 'stream'], how: 'reads' })),
  },
  inFile: { kept: ['partitions'] },
});
