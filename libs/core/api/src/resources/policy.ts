import { z } from 'zod';
import { ResourceName } from '#core/base';
import { Permission } from '../permission.js';
import { resourceKind } from './kind.js';
import { SymmetricKey } from './symmetric-key.js';

const OptionalKey = SymmetricKey.optional().describe('Without one, the hub makes a key, or keeps the one it has.');

export const PolicyChange = z.strictObject({
  permissions: z
    .array(Permission)
    .min(1)
    .max(32)
    .transform((permissions) => [...new Set(permissions)]),
  primaryKey: OptionalKey,
  secondaryKey: OptionalKey,
});
export type PolicyChange = z.output<typeof PolicyChange>;

export const NewPolicy = PolicyChange.extend({ name: ResourceName });
export type NewPolicy = z.output<typeof NewPolicy>;

export const KeyChoice = z.strictObject({ key: z.enum(['primary', 'secondary', 'both']) });
export type KeyChoice = z.output<typeof KeyChoice>;

export const POLICY = resourceKind({
  name: 'policy',
  section: 'policies',
  path: '/api/policies',
  schema: NewPolicy,
  change: { method: 'PUT', schema: PolicyChange },
  secret: ['primaryKey', 'secondaryKey'],
  isRevocable: true,
  inFile: { kept: ['primaryKey', 'secondaryKey'], words: { primaryKey: 'key' } },
});
