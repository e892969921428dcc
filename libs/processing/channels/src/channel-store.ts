import { Injectable } from '@nestjs/common';
import { CHANNEL, withoutSecrets, type ChannelChange, type ChannelView, type NewChannel } from '#core/api';
import { TidegateError } from '#core/base';
import { Database, refusingDuplicate, type Sql } from '#platform/postgres';
import type { ResourceStore, Stored, Transaction } from '#platform/resources';
import { retryNotices, WebhookGuard } from '#streams/outbox';
import { concealed } from './causes.js';
import { withKeptSecrets } from './kept-secrets.js';
import { assertPlaceholders } from './messages/placeholders.js';
import { assertJsonTemplate } from './messages/template.js';
import { statusOf } from './status.js';
import { allChannels, channelNamed, notFound, type StoredChannel } from './stored-channels.js';
import { targetOf } from './targets/targets.js';

/** The catalogue of channels. No answer of it holds a secret. */
@Injectable()
export class ChannelStore implements ResourceStore<typeof CHANNEL> {
  readonly kind = CHANNEL;

  constructor(
    private readonly database: Database,
    private readonly guard: WebhookGuard,
  ) {}

  async read(sql: Sql): Promise<Stored<NewChannel>[]> {
    return (await allChannels(sql)).map(({ name, terms, salt }) => ({ name, resource: terms, salt }));
  }

  async list(): Promise<ChannelView[]> {
    const views = [];
    for (const channel of await allChannels(this.database)) views.push(await this.#viewOf(channel));
    return views;
  }

  async get(name: string): Promise<ChannelView> {
    return this.#viewOf(await channelNamed(this.database, name));
  }

  async create({ sql }: Transaction, given: NewChannel): Promise<void> {
    const terms = withKeptSecrets(given.name, given);
    await this.#check(terms);
    await sql
      .rows('INSERT INTO channels (name, terms) VALUES ($1, $2)', [terms.name, terms])
      .catch(refusingDuplicate('channel.exists', `The channel "${terms.name}" exists already.`));
  }

  /** Each try reads the channel anew, so what waits goes to the new target. */
  async update({ sql }: Transaction, name: string, change: ChannelChange): Promise<void> {
    const terms = withKeptSecrets(name, change, (await channelNamed(sql, name)).terms);
    await this.#check(terms);
    await sql.rows('UPDATE channels SET terms = $2 WHERE name = $1', [name, terms]);
    await retryNotices(sql, name);
  }

  async delete({ sql }: Transaction, name: string): Promise<void> {
    const gone = await sql.rows('DELETE FROM channels WHERE name = $1 RETURNING name', [name]);
    if (gone.length === 0) throw notFound(name);
  }

  async #check(channel: NewChannel): Promise<void> {
    const { type, way, target } = targetOf(channel);
    const { template } = channel;
    way.check?.(target);
    if (template !== undefined) (way.isJson?.(template) ? assertJsonTemplate : assertPlaceholders)(template);
    const url = way.urlOf?.(target);
    if (url === undefined) return;
    await this.guard.assertReachable(url, 'channel').catch(({ code, message, remedy }: TidegateError) => {
      throw new TidegateError(code, concealed(message, channel), remedy, { member: `${type}.url` });
    });
  }

  async #viewOf(channel: StoredChannel): Promise<ChannelView> {
    const terms = withoutSecrets(channel.terms, CHANNEL.secret) as NewChannel;
    return { ...terms, ...(await statusOf(this.database, channel)) };
  }
}
