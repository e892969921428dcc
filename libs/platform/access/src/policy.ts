import { Column, Entity, PrimaryColumn } from 'typeorm';
import { z } from 'zod';
import { Permission } from '#core/api';
import { ResourceName } from '#core/base';
import { SymmetricKey } from '#core/credentials';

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

@Entity('policies')
export class PolicyEntity {
  @PrimaryColumn('text') name!: string;
  @Column('text', { array: true }) permissions!: Permission[];
  @Column('text', { name: 'primary_key' }) primaryKey!: string;
  @Column('text', { name: 'secondary_key' }) secondaryKey!: string;
}
