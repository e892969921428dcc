import { Column, Entity, PrimaryColumn } from 'typeorm';

@Entity('streams')
export class StreamEntity {
  @PrimaryColumn('text') name!: string;
  @Column('integer') partitions!: number;
  /** Null keeps events for ever. */
  @Column('double precision', { name: 'retention_days', nullable: true }) retentionDays!: number | null;
  /** The definition that it belongs to, whose name stands for it too. */
  @Column('text', { nullable: true }) definition?: string | null;
}
