import { Column, Entity, PrimaryColumn } from 'typeorm';
import type { Permission, TopicRights } from '#core/api';

@Entity('policies')
export class PolicyEntity {
  @PrimaryColumn('text') name!: string;
  @Column('text', { array: true }) permissions!: Permission[];
  @Column('json', {
    nullable: true,
    transformer: { from: (topics: unknown) => topics ?? undefined, to: (topics: unknown) => topics },
  })
  topics?: TopicRights | undefined;
  @Column('text', { name: 'primary_key' }) primaryKey!: string;
  @Column('text', { name: 'secondary_key' }) secondaryKey!: string;
}
