import { Inject, Injectable } from '@nestjs/common';
import { NewStream, type Loss, type StreamChange } from '#core/api';
import { DAY_MS, TidegateError } from '#core/base';
import { isBuiltIn, TELEMETRY } from '#core/events';
import { EventLog } from '#platform/kafka';
import { Database, isForeignKeyViolation, isUniqueViolation, type Sql } from '#platform/postgres';
import { Logger, onceAvailable } from '#platform/service';
import { Settings } from '#platform/settings';
import { isShorter, lossOf, olderThan } from './loss.js';
import { StreamEntity } from './stream.js';

/** The catalogue of streams in Postgres, kept in step with Kafka's topics. */
@Injectable()
export class Streams {
  constructor(
    @Inject(Database) private readonly database: Sql,
    private readonly eventLog: EventLog,
    @Inject(Settings) private readonly settings: Settings,
    private readonly log: Logger,
  ) {}

  get #rows() {
    return this.database.repository(StreamEntity);
  }

  /** The same, as part of a transaction. */
  within(sql: Sql): Streams {
    return new Streams(sql, this.eventLog, this.settings, this.log);
  }

  /** For a service's start: it waits for Kafka and Postgres, and is safe to call from every replica at once. */
  async ensure(name: string, partitions?: number): Promise<StreamEntity> {
    const stream = NewStream.parse({ name, partitions });
    return onceAvailable(async () => {
      await this.database.rows(
        'INSERT INTO streams (name, partitions, retention_days) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING',
        [name, stream.partitions, stream.retentionDays],
      );
      return this.#ensureTopic(await this.get(name));
    }, this.log);
  }

  async ensureTelemetry(): Promise<StreamEntity> {
    const wanted = this.settings.telemetryPartitions;
    const stream = await this.ensure(TELEMETRY, wanted);
    if (wanted !== undefined && wanted !== stream.partitions) {
      throw new TidegateError(
        'setting.invalid',
        `TIDEGATE_TELEMETRY_PARTITIONS is ${wanted}, but telemetry was created with ${stream.partitions}.`,
        "The count is fixed, since a device's events share a partition. Remove the setting.",
      );
    }
    return stream;
  }

  /** Finishes a creation that a crash cut short. */
  async ensureTopics(): Promise<void> {
    const streams = await onceAvailable(() => this.list(), this.log);
    for (const stream of streams) await onceAvailable(() => this.#ensureTopic(stream), this.log);
  }

  async create(stream: StreamEntity): Promise<StreamEntity> {
    await this.#rows.insert(stream).catch((error) => {
      throw isUniqueViolation(error)
        ? new TidegateError(
            'stream.exists',
            `A stream or definition named "${stream.definition ?? stream.name}" exists already.`,
          )
        : error;
    });
    try {
      return await this.#ensureTopic(stream);
    } catch (error) {
      await this.#rows.delete(stream.name);
      throw error;
    }
  }

  list(): Promise<StreamEntity[]> {
    return this.#rows.find({ order: { name: 'ASC' } });
  }

  async get(name: string): Promise<StreamEntity> {
    const stream = await this.#rows.findOneBy([{ name }, { definition: name }]);
    if (stream) return stream;
    throw new TidegateError('stream.not_found', `There is no stream "${name}".`);
  }

  /** Where each partition of each stream ends. A stream has none while Kafka cannot be asked. */
  async ends(health: { readonly kafka: boolean }): Promise<Map<string, number[]>> {
    const endsOf = (name: string) => (health.kafka ? this.eventLog.offsetsAt(name, 'latest').catch(() => []) : []);
    return new Map(await Promise.all((await this.list()).map(async ({ name }) => [name, await endsOf(name)] as const)));
  }

  async countEvents(name: string, olderThanDays?: number): Promise<number> {
    const starts = await this.eventLog.offsetsAt(name, 'earliest');
    // Kafka takes a negative time for a code, and no event is older than its epoch.
    const until = olderThanDays ? new Date(Math.max(0, Date.now() - olderThanDays * DAY_MS)) : 'latest';
    const ends = await this.eventLog.offsetsAt(name, until);
    return ends.reduce((count, end, partition) => count + Math.max(0, end - starts[partition]!), 0);
  }

  /** Of that change or, without one, of deleting it. */
  async loss(name: string, change?: StreamChange): Promise<Loss> {
    if (!change) await this.#assertDeletable(name);
    const stream = await this.get(name);
    if (change && !isShorter(change.retentionDays, stream.retentionDays)) return lossOf({});
    const days = change?.retentionDays;
    return lossOf({ events: await this.countEvents(stream.name, days) }, { events: olderThan(days) });
  }

  async delete(name: string): Promise<void> {
    await this.#assertDeletable(name);
    await this.remove(name);
  }

  async change(name: string, { retentionDays }: StreamChange): Promise<StreamEntity> {
    await this.#assertPlain(name, 'Change that instead.');
    await this.changeRetention(name, retentionDays);
    return this.get(name);
  }

  async changeRetention(name: string, retentionDays: number | null): Promise<void> {
    await this.#rows.update(name, { retentionDays });
    await this.eventLog.changeRetention(await this.get(name));
  }

  /** Whatever it belongs to. */
  async remove(name: string): Promise<void> {
    // With Kafka away the events would outlive their stream, and turn up in the next one of that name.
    await this.eventLog.ping();
    await this.#rows.delete(name).catch((error) => {
      if (!isForeignKeyViolation(error)) throw error;
      throw new TidegateError(
        'stream.conflict',
        `Consumer groups read "${name}".`,
        'First delete the processors, jobs, feeds and groups that do.',
        { member: 'usedBy' },
      );
    });
    await this.eventLog.deleteStream(name);
  }

  async #assertDeletable(name: string): Promise<void> {
    if (isBuiltIn(name)) throw new TidegateError('stream.conflict', 'A built-in stream cannot be deleted.');
    await this.#assertPlain(name, 'Delete that instead.');
  }

  async #assertPlain(name: string, remedy: string): Promise<void> {
    const { definition } = await this.get(name);
    if (definition)
      throw new TidegateError('stream.conflict', `The stream belongs to the definition "${definition}".`, remedy);
  }

  /** A topic that was there before keeps its events, and so its partitions. */
  async #ensureTopic(stream: StreamEntity): Promise<StreamEntity> {
    const partitions = await this.eventLog.createStream(stream);
    if (partitions !== stream.partitions) await this.#rows.update(stream.name, { partitions });
    return { ...stream, partitions };
  }
}
