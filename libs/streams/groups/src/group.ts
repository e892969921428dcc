import { Column, Entity, PrimaryGeneratedColumn } from 'typeorm';
import { TidegateError } from '#core/base';

/** Wakes the workers: a group, a lease or the set of workers has changed. */
export const LEASES_CHANNEL = 'leases';

/** Carries the name of a group that is gone. */
export const DELETED_GROUPS_CHANNEL = 'deleted_groups';

/** The kind of the groups that programs outside the hub read under. */
export const READER_KIND = 'reader';

export const PROCESSOR_KIND = 'processor';
export const ROUTE_KIND = 'route';
export const DECODER_KIND = 'decoder';
/** One of these runs all alarm rules of a stream. */
export const ALARMS_KIND = 'alarms';
export const JOB_KIND = 'job';
/** These fill the data sets. */
export const DEFINITION_KIND = 'definition';

const RUN_BY_PROCESSORS = [ROUTE_KIND, DECODER_KIND, ALARMS_KIND];

/**
 * The hub's workers share all groups of their kind, and those of processors run some other kinds too.
 * Those outside serve one group each. `WORKER_KIND` says so in SQL.
 */
export const workerKindOf = ({ id, kind }: Pick<GroupEntity, 'id' | 'kind'>): string =>
  kind === READER_KIND ? `${kind}/${id}` : RUN_BY_PROCESSORS.includes(kind) ? PROCESSOR_KIND : kind;
export const WORKER_KIND = `CASE WHEN kind = '${READER_KIND}' THEN kind || '/' || id
  WHEN kind = ANY ('{${RUN_BY_PROCESSORS.join()}}') THEN '${PROCESSOR_KIND}' ELSE kind END`;

/** The version of `tasks.positions`. */
export const TASK_FORMAT = 1;

/** A task's owner, or null if that worker's time has run out. */
export const LIVE_OWNER = '(SELECT id FROM workers WHERE id = tasks.owner AND expires_at > now())';

@Entity('consumer_groups')
export class GroupEntity {
  @PrimaryGeneratedColumn('identity', { type: 'bigint', generatedIdentity: 'ALWAYS' }) id!: number;
  @Column('text') name!: string;
  /** Which workers run it: `processor`, `route`, `decoder`, `alarms`, `definition`, `job`, or `reader` for programs outside the hub. */
  @Column('text') kind!: string;
  /** The name of what reads under it, unique within the kind. */
  @Column('text') consumer!: string;
  @Column('text') stream!: string;
  @Column('json') spec!: object;
  @Column('integer') revision!: number;
  @Column('boolean') paused!: boolean;
  @Column('boolean', { name: 'commands_from_history' }) commandsFromHistory!: boolean;
}

export const groupNotFound = (name: string): TidegateError =>
  new TidegateError('group.not_found', `There is no consumer group "${name}".`);
