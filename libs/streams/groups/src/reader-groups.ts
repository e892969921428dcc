import { Injectable } from '@nestjs/common';
import { GROUP, type GroupView, type Loss, type NewReaderGroup } from '#core/api';
import { TidegateError } from '#core/base';
import type { Sql } from '#platform/postgres';
import type { ResourceStore, Stored, Transaction } from '#platform/resources';
import { ConsumerGroups } from './consumer-groups.js';
import { ALARMS_KIND, READER_KIND } from './group.js';
import { GroupViews } from './group-views.js';

/** Shows all groups, and creates and deletes those for readers outside the hub. */
@Injectable()
export class ReaderGroups implements ResourceStore<typeof GROUP> {
  readonly kind = GROUP;

  constructor(
    private readonly groups: ConsumerGroups,
    private readonly views: GroupViews,
  ) {}

  async read(sql: Sql): Promise<Stored<NewReaderGroup>[]> {
    return (await this.groups.within(sql).findForFile({})).map(({ name, stream, kind }) => ({
      name,
      resource: { name, stream },
      standing: kind === READER_KIND ? undefined : 'owned',
    }));
  }

  list(): Promise<GroupView[]> {
    return this.views.list();
  }

  get(name: string): Promise<GroupView> {
    return this.views.get(name);
  }

  create({ sql }: Transaction, { name, stream }: NewReaderGroup): Promise<void> {
    const group = { name, stream, kind: READER_KIND, consumer: name, spec: {}, commandsFromHistory: false };
    return this.groups.within(sql).create({ ...group, start: 'earliest' });
  }

  async delete({ sql }: Transaction, name: string): Promise<void> {
    const groups = this.groups.within(sql);
    const { kind, consumer } = await groups.get(name);
    const [owner, feed] = consumer.split('/');
    if (kind === ALARMS_KIND)
      throw new TidegateError('group.conflict', `"${name}" belongs to alarm rules.`, 'Delete those instead.');
    if (kind !== READER_KIND) {
      throw new TidegateError(
        'group.conflict',
        `"${name}" belongs to ${feed ? `the feed from "${feed}" of ` : ''}the ${kind} "${owner}".`,
        feed ? 'Remove that feed instead.' : `Delete the ${kind} instead.`,
      );
    }
    await groups.delete(name);
  }

  loss(sql: Sql, name: string): Promise<Loss> {
    return this.groups.within(sql).loss({ kind: READER_KIND, name });
  }
}
