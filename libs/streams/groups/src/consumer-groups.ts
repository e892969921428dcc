import { Inject, Injectable } from '@nestjs/common';
import type { Loss, Move } from '#core/api';
import { itemAt, mustFind, TidegateError } from '#core/base';
import { EventLog, type StartPoint } from '#platform/kafka';
import { Database, refusingDuplicate, type Sql } from '#platform/postgres';
import { isSamePartition, TIMER_PREFIX, type Position } from '#streams/leases';
import { lossOf, Streams } from '#streams/streams';
import { DELETED_GROUPS_CHANNEL, GroupEntity, groupNotFound, LEASES_CHANNEL, READER_KIND } from './group.js';
import { layOutTasks, streamsOf, type Layout } from './task-layout.js';

export type NewGroup = Omit<GroupEntity, 'id' | 'revision' | 'paused'> & {
  readonly start: StartPoint;
  /** Without it, the group has a task for each partition of its one stream. */
  readonly layout?: Layout;
  /** It takes over work of these groups, and so starts no later than they stand. */
  readonly relieves?: readonly string[];
};

export interface Rewind {
  readonly to: Date;
  /** The one entry of state that a task begins with, given where it stood. */
  stateOf(positions: readonly Position[]): readonly [key: string, value: Buffer];
}

/** Creates and changes groups. Every change takes a new epoch, so no worker commits under the old terms. */
@Injectable()
export class ConsumerGroups {
  constructor(
    @Inject(Database) private readonly database: Sql,
    private readonly streams: Streams,
    private readonly eventLog: EventLog,
  ) {}

  get #rows() {
    return this.database.repository(GroupEntity);
  }

  /** The same, as part of a transaction. */
  within(sql: Sql): ConsumerGroups {
    return new ConsumerGroups(sql, this.streams.within(sql), this.eventLog);
  }

  /** The start is fixed here and not by the first worker, so that no event acknowledged from now on is missed. */
  async create({ start, layout, relieves = [], ...group }: NewGroup): Promise<void> {
    const { kind, consumer, name } = group;
    if (kind !== READER_KIND && (await this.#rows.existsBy({ kind, consumer }))) {
      throw new TidegateError(`${kind}.exists`, `A ${kind} named "${consumer}" exists already.`);
    }
    const stream = (await this.streams.get(group.stream)).name;
    const relieved = await this.database.rows<{ positions: Position[] }>(
      'SELECT positions FROM tasks JOIN consumer_groups ON id = group_id WHERE name = ANY($1)',
      [relieves],
    );
    const others = relieved.flatMap(({ positions }) => positions);
    const positions = (await this.#positionsAt(layout?.streams ?? [stream], start)).map((own) => ({
      ...own,
      offset: Math.min(
        own.offset,
        ...others.filter((other) => isSamePartition(other, own)).map(({ offset }) => offset),
      ),
    }));
    const insert = async (sql: Sql) => {
      const { id } = await sql.repository(GroupEntity).save({ ...group, stream, revision: 1, paused: false });
      await layOutTasks(sql, id, positions, layout?.isOneTask ?? false);
      await sql.notify(LEASES_CHANNEL);
    };
    const taken = `Consumer group "${name}" exists already.`;
    await this.database
      .transaction(insert)
      .catch(refusingDuplicate('group.exists', taken, 'Each consumer needs its own.'));
  }

  find(where: Partial<Pick<GroupEntity, 'name' | 'kind' | 'consumer'>>): Promise<GroupEntity[]> {
    return this.#rows.find({ where, order: { name: 'ASC' } });
  }

  async get(name: string): Promise<GroupEntity> {
    const [group] = await this.find({ name });
    if (!group) throw groupNotFound(name);
    return group;
  }

  /** The group of a processor, a job or a route. */
  async of(kind: string, consumer: string): Promise<GroupEntity> {
    const [group] = await this.find({ kind, consumer });
    if (!group) throw new TidegateError(`${kind}.not_found`, `There is no ${kind} "${consumer}".`);
    return group;
  }

  /** As a hub file names their streams, where a definition's name stands for its own. */
  async findForFile(where: Partial<Pick<GroupEntity, 'kind'>>): Promise<GroupEntity[]> {
    const nameInFile = await this.streams.namesInFile();
    return (await this.find(where)).map((group) => ({ ...group, stream: nameInFile(group.stream) }));
  }

  async change(
    name: string,
    change: (group: GroupEntity) => Partial<Pick<GroupEntity, 'spec' | 'paused'>>,
  ): Promise<void> {
    await this.#underNewEpoch(name, (sql, group) =>
      sql.repository(GroupEntity).update(group.id, { ...change(group), revision: group.revision + 1 }),
    );
  }

  async move(name: string, { to, state, commandsFromHistory }: Move): Promise<void> {
    const targets = await this.#positionsAt(await streamsOf(this.database, await this.get(name)), to);
    await this.#underNewEpoch(name, async (sql, { id }, tasks) => {
      // Skipping a backlog must not make history of the timers that live events have set.
      const keepsTimers =
        to === 'latest' &&
        state !== 'reset' &&
        (await sql.exists('SELECT FROM task_state WHERE group_id = $1 AND position($2::bytea IN key) = 1', [
          id,
          Buffer.from(TIMER_PREFIX),
        ]));
      const moved = (position: Position): Position => {
        const { offset } = position;
        const target = mustFind(targets, (each) => isSamePartition(each, position), 'a task keeps to its streams');
        // A worker may have gone past the end that was read before it was fenced.
        const reached = to === 'latest' && offset > target.offset ? { ...target, offset } : target;
        return keepsTimers ? { ...reached, liveFrom: position.liveFrom } : reached;
      };
      const movesBack = tasks.some(({ positions }) =>
        positions.some((position) => moved(position).offset < position.offset),
      );
      if (state === undefined && movesBack && (await sql.exists('SELECT FROM task_state WHERE group_id = $1', [id]))) {
        throw new TidegateError(
          'group.conflict',
          `The state of "${name}" already counts the events that it would read again.`,
          'Give the state as "reset" to build it anew, or as "keep" to count them twice.',
          { member: 'state' },
        );
      }
      if (state === 'reset') await sql.rows('DELETE FROM task_state WHERE group_id = $1', [id]);
      await sql.repository(GroupEntity).update(id, { commandsFromHistory });
      for (const { task, positions } of tasks) {
        const json = JSON.stringify(positions.map(moved));
        await sql.rows('UPDATE tasks SET positions = $3 WHERE group_id = $1 AND task = $2', [id, task, json]);
      }
    });
  }

  /** Drops its state. It goes on where it was in the streams that it has read, and begins others at their end. */
  async layOut(name: string, { streams, isOneTask }: Layout): Promise<void> {
    const ends = await this.#positionsAt(streams, 'latest');
    await this.#underNewEpoch(name, async (sql, { id }, tasks) => {
      const known = tasks.flatMap(({ positions }) => positions);
      const positions = ends.map(
        (end) => known.find(({ stream, partition }) => stream === end.stream && partition === end.partition) ?? end,
      );
      await sql.rows('DELETE FROM task_state WHERE group_id = $1', [id]);
      await sql.repository(GroupEntity).update(id, { stream: streams[0] });
      await layOutTasks(sql, id, positions, isOneTask);
    });
  }

  /** For a group with no state. Unlike a move it never goes forward, and makes no live event history. */
  async rewind(name: string, rewind: Rewind): Promise<void> {
    const targets = await this.#positionsAt(await streamsOf(this.database, await this.get(name)), rewind.to);
    const rewound = (position: Position): Position => {
      const { offset } = mustFind(targets, (each) => isSamePartition(each, position), 'a task keeps to its streams');
      return offset < position.offset ? { ...position, offset, origins: {} } : position;
    };
    await this.#underNewEpoch(name, async (sql, { id }, tasks) => {
      for (const { task, positions } of tasks) {
        const [key, value] = rewind.stateOf(positions);
        const json = JSON.stringify(positions.map(rewound));
        await sql.rows('UPDATE tasks SET positions = $3 WHERE group_id = $1 AND task = $2', [id, task, json]);
        await sql.rows('INSERT INTO task_state VALUES ($1, $2, $3, $4)', [id, task, Buffer.from(key), value]);
      }
    });
  }

  /** Its checkpoints, state and dead letters go with it. */
  async delete(name: string): Promise<void> {
    await this.#underNewEpoch(name, async (sql, { id }) => {
      await sql.repository(GroupEntity).delete(id);
      await sql.notify(DELETED_GROUPS_CHANNEL, [name]);
    });
  }

  /** What would go with the groups that match. */
  async loss(where: Partial<Pick<GroupEntity, 'name' | 'kind' | 'consumer'>>): Promise<Loss> {
    const counts = await this.database.row<Pick<Loss, 'deadLetters' | 'webhookRows'>>(
      `SELECT (SELECT count(*) FROM dead_letters WHERE group_id = ANY ($1)) AS "deadLetters",
              (SELECT coalesce(sum(items), 0) FROM outbox WHERE group_id = ANY ($1)) AS "webhookRows"`,
      [(await this.find(where)).map(({ id }) => id)],
    );
    return lossOf(counts);
  }

  async #positionsAt(streams: readonly string[], point: StartPoint): Promise<Position[]> {
    const positions: Position[] = [];
    for (const stream of streams) {
      const offsets = await this.eventLog.offsetsAt(stream, point);
      const ends = point === 'latest' ? offsets : await this.eventLog.offsetsAt(stream, 'latest');
      for (const [partition, offset] of offsets.entries())
        positions.push({ stream, partition, offset, liveFrom: itemAt(ends, partition), origins: {} });
    }
    return positions;
  }

  async #underNewEpoch(
    name: string,
    work: (sql: Sql, group: GroupEntity, tasks: { task: number; positions: Position[] }[]) => Promise<unknown>,
  ): Promise<void> {
    await this.database.transaction(async (sql) => {
      const group = await sql.repository(GroupEntity).findOne({ where: { name }, lock: { mode: 'for_no_key_update' } });
      if (!group) throw groupNotFound(name);
      const tasks = await sql.rows<{ task: number; positions: Position[] }>(
        'UPDATE tasks SET epoch = epoch + 1, owner = NULL, problem = NULL WHERE group_id = $1 RETURNING task, positions',
        [group.id],
      );
      await work(sql, group, tasks);
      await sql.notify(LEASES_CHANNEL);
    });
  }
}
