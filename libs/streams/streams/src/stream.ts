import { Column, Entity, PrimaryColumn } from 'typeorm';
import { z } from 'zod';
import { ResourceName } from '#core/base';

export const NewStream = z.strictObject({
  name: ResourceName,
  partitions: z.int().min(1).max(1024).default(4).describe('Fixed at creation.'),
  retentionDays: z.int().min(1).max(36_500).default(7),
});
export type NewStream = z.output<typeof NewStream>;

export const StreamChange = z.strictObject({ retentionDays: NewStream.shape.retentionDays.unwrap() });
export type StreamChange = z.output<typeof StreamChange>;

@Entity('streams')
export class StreamEntity {
  @PrimaryColumn('text') name!: string;
  @Column('integer') partitions!: number;
  /** Null keeps events for ever. */
  @Column('double precision', { name: 'retention_days', nullable: true }) retentionDays!: number | null;
  /** The definition that it belongs to, whose name stands for it too. */
  @Column('text', { nullable: true }) definition?: string | null;
}
