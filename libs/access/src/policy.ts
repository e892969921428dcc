import { Column, Entity, PrimaryColumn } from 'typeorm';
import { z } from 'zod';
import { ResourceName } from '#foundation';

export const Permission = z.enum([
  'RegistryRead',
  'RegistryWrite',
  'ServiceConnect',
  'DeviceConnect',
  'DataRead',
  'DataWrite',
  'Manage',
]);
export type Permission = z.output<typeof Permission>;

export const NewPolicy = z.strictObject({ name: ResourceName, permissions: z.array(Permission).min(1).max(32) });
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
