import { Column, Entity, PrimaryColumn } from 'typeorm';
import { z } from 'zod';
import { ResourceName } from '#foundation';

export const NewStream = z.strictObject({
  name: ResourceName,
  partitions: z.int().min(1).max(1024).default(4).describe('Fixed at creation.'),
  retentionDays: z.int().min(1).max(36_500).default(7),
});
export type NewStream = z.output<typeof NewStream>;

@Entity('streams')
export class StreamEntity {
  @PrimaryColumn('text') name!: string;
  @Column('integer') partitions!: number;
  @Column('integer', { name: 'retention_days' }) retentionDays!: number;
}
