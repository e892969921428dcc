import { Injectable } from '@nestjs/common';
import { commandTopicsOf, type TopicProfile } from '#core/api';
import { TopicTree } from '#core/device-model';
import { DEVICES_CHANNEL } from '#devices/registry';
import { Database, type Sql } from '#platform/postgres';

/** Knows which devices take commands on a topic. After news of a change it reads those devices again, when it is next asked. */
@Injectable()
export class CommandTopics {
  readonly #tree = new TopicTree<string>();
  readonly #filters = new Map<string, readonly string[]>();
  /** An empty id stands for all. Each has the number of its latest news. */
  readonly #stale = new Map<string, number>([['', 0]]);
  #news = 0;

  constructor(database: Database) {
    const onNews = (clientId = '') => void this.#stale.set(this.#stale.has('') ? '' : clientId, ++this.#news);
    database.listen(DEVICES_CHANNEL, { onNews, onListening: onNews });
  }

  /** This is quick, and false only if no device does. */
  mayMatch(topic: string): boolean {
    return this.#stale.size > 0 || (!this.#tree.isEmpty && this.#tree.match(topic).length > 0);
  }

  /** The answer is as of the last `refresh`. */
  devicesOf(topic: string): string[] {
    return [...new Set(this.#tree.match(topic))];
  }

  async refresh(sql: Sql): Promise<void> {
    if (this.#stale.size === 0) return;
    const asked = new Map(this.#stale);
    const clientIds = asked.has('') ? null : [...asked.keys()];
    const rows = await sql.rows<{ id: string; profile: TopicProfile }>(
      `SELECT id, topic_profile AS profile FROM devices
       WHERE topic_profile IS NOT NULL AND parent_id IS NULL AND ($1::text[] IS NULL OR id = ANY($1))`,
      [clientIds],
    );
    for (const clientId of clientIds ?? [...this.#filters.keys()]) this.#set(clientId, []);
    for (const { id, profile } of rows) this.#set(id, commandTopicsOf(profile, id));
    for (const [clientId, news] of asked) if (this.#stale.get(clientId) === news) this.#stale.delete(clientId);
  }

  #set(clientId: string, filters: readonly string[]): void {
    for (const filter of this.#filters.get(clientId) ?? []) this.#tree.remove(filter, clientId);
    for (const filter of filters) this.#tree.add(filter, clientId);
    if (filters.length > 0) this.#filters.set(clientId, filters);
    else this.#filters.delete(clientId);
  }
}
