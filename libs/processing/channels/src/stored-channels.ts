import type { NewChannel } from '#core/api';
import { TidegateError } from '#core/base';
import type { Sql } from '#platform/postgres';

export interface StoredChannel {
  readonly name: string;
  /** These hold its secrets. */
  readonly terms: NewChannel;
  readonly salt: string;
  /** These are the times of its last few messages, newest first. */
  readonly sentAt: readonly Date[];
  /** This is the time of the reading, by the same clock. */
  readonly readAt: Date;
}

const SELECT = 'SELECT name, terms, salt, sent_at AS "sentAt", now() AS "readAt" FROM channels';

export const notFound = (name: string) => new TidegateError('channel.not_found', `There is no channel "${name}".`);

export const allChannels = (sql: Sql): Promise<StoredChannel[]> => sql.rows(`${SELECT} ORDER BY name`);

export async function channelNamed(sql: Sql, name: string): Promise<StoredChannel> {
  const [channel] = await sql.rows<StoredChannel>(`${SELECT} WHERE name = $1`, [name]);
  if (!channel) throw notFound(name);
  return channel;
}
