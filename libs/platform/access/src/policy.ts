import { Column, Entity, PrimaryColumn } from 'typeorm';
import type { Permission } from '#core/api';

@Entity('policies')
export class PolicyEntity {
  @PrimaryColumn('text') name!: string;
  @Column('text', { array: true }) permissions!: Permission[];
  @Column('text', { name: 'primary_key' }) primaryKey!: string;
  @Column('text', { name: 'secondary_key' }) secondaryKey!: string;
}
