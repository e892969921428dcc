import {
  DataSource,
  getMetadataArgsStorage,
  type DataSourceOptions,
  type EntityManager,
  type EntityTarget,
  type ObjectLiteral,
  type Repository,
} from 'typeorm';
import { errorText, itemAt, TidegateError, type Log } from '#core/base';
import { BlockingReads } from './blocking-reads.js';
import { connectionsTo } from './connections.js';
import { Cursors } from './cursors.js';
import { startError } from './faults.js';
import { migrate, MIGRATIONS } from './migrations/index.js';
import { Notifications, type Subscriber } from './notifications.js';
import { PoolSockets } from './pool-sockets.js';

/** Turns rows into one array for each column, as `unnest` takes them. There must be a row. */
export function columns<Item>(items: readonly Item[], toRow: (item: Item) => unknown[]): unknown[][] {
  const rows = items.map(toRow);
  return itemAt(rows, 0).map((_, column) => rows.map((row) => row[column]));
}

/** Runs statements, inside a transaction or not. */
export class Sql {
  constructor(
    protected readonly manager: EntityManager,
    private readonly endCallbacks?: ((isCommitted: boolean) => void)[],
  ) {}

  async rows<Row = never>(statement: string, parameters: unknown[] = []): Promise<Row[]> {
    const runner = this.manager.queryRunner ?? this.manager.dataSource.createQueryRunner();
    try {
      return (await runner.query(statement, parameters, true)).records as Row[];
    } finally {
      if (runner !== this.manager.queryRunner) await runner.release();
    }
  }

  /** Runs a statement that always gives a row, such as an aggregate or an insert. */
  async row<Row>(statement: string, parameters: unknown[] = []): Promise<Row> {
    return itemAt(await this.rows<Row>(statement, parameters), 0);
  }

  /** Runs a statement that always gives one value, such as a count. */
  async value<Value>(statement: string, parameters: unknown[] = []): Promise<Value> {
    return itemAt(Object.values(await this.row<Record<string, Value>>(statement, parameters)), 0);
  }

  exists(query: string, parameters: unknown[] = []): Promise<boolean> {
    return this.value(`SELECT EXISTS (${query})`, parameters);
  }

  repository<Entity extends ObjectLiteral>(entity: EntityTarget<Entity>): Repository<Entity> {
    return this.manager.getRepository(entity);
  }

  /** Inside a transaction, the work becomes part of it. */
  transaction<Result>(work: (sql: Sql) => Promise<Result>): Promise<Result> {
    return this.manager.queryRunner?.isTransactionActive ? work(this) : this.savepoint(work);
  }

  /** Inside a transaction, a failure takes back this work alone. */
  async savepoint<Result>(work: (sql: Sql) => Promise<Result>): Promise<Result> {
    const callbacks = this.endCallbacks ?? [];
    let isCommitted = false;
    try {
      const result = await this.manager.transaction((manager) => work(new Sql(manager, callbacks)));
      isCommitted = true;
      return result;
    } finally {
      if (!this.endCallbacks) for (const callback of callbacks) callback(isCommitted);
    }
  }

  /** Calls back when the transaction has ended, whichever way. Outside one, that is at once. */
  onEnd(callback: (isCommitted: boolean) => void): void {
    if (this.endCallbacks) this.endCallbacks.push(callback);
    else callback(true);
  }

  /** Inside a transaction, listeners hear of it at the commit. */
  async notify(channel: string, payloads: readonly string[] = ['']): Promise<void> {
    await this.rows('SELECT pg_notify($1, payload) FROM unnest($2::text[]) payload', [channel, payloads]);
  }
}

export interface DatabaseOptions {
  readonly url: string;
  readonly poolSize: number;
  /** Names this process's connections in `pg_stat_activity`. */
  readonly instanceId: string;
  readonly log: Log;
}

function failStart(error: unknown): never {
  throw error instanceof TidegateError ? error : startError(error);
}

export class Database extends Sql {
  /** Connects, and brings the tables up to date. */
  static async open({ url, poolSize, instanceId, log }: DatabaseOptions): Promise<Database> {
    const connectionWith = await connectionsTo(url, instanceId, log).catch(failStart);
    // A process counts as alive while it has a connection, so those of one that is frozen or cut off must end.
    const watched = { idle_session_timeout: '30s' };
    const untimed: DataSourceOptions = {
      type: 'postgres',
      url,
      installExtensions: false,
      extra: connectionWith(),
      // A feature's entities are known once its library is loaded.
      entities: getMetadataArgsStorage().tables.map(({ target }) => target),
    };
    const sockets = new PoolSockets();
    const source = new DataSource({
      ...untimed,
      poolSize,
      poolErrorHandler: (error) => log.debug(`An idle Postgres connection ended: ${errorText(error)}`),
      extra: {
        // A process that freezes inside a transaction must not keep its locks from the one that takes over.
        ...connectionWith({ ...watched, idle_in_transaction_session_timeout: '5s', statement_timeout: '25s' }),
        stream: sockets.open,
      },
    });
    await migrate(new DataSource({ ...untimed, migrations: MIGRATIONS })).catch(failStart);
    await source.initialize().catch(failStart);
    // What has silenced the listener's connection has most likely silenced the pool's too.
    const notifications = new Notifications(connectionWith(watched), log, sockets.endAll);
    const cursors = new Cursors(connectionWith());
    const blocking = new BlockingReads({ url, instanceId });
    return new Database(source, untimed, notifications, cursors, blocking, instanceId, poolSize);
  }

  private constructor(
    private readonly source: DataSource,
    private readonly untimed: DataSourceOptions,
    private readonly notifications: Notifications,
    readonly cursors: Cursors,
    readonly blocking: BlockingReads,
    readonly instanceId: string,
    readonly poolSize: number,
  ) {
    super(source.manager);
  }

  /** On one connection of the pool, for a lock that outlasts a transaction. */
  async session<Result>(work: (sql: Sql) => Promise<Result>): Promise<Result> {
    const runner = this.source.createQueryRunner();
    return work(new Sql(runner.manager)).finally(() => runner.release());
  }

  /** On a connection of its own, where a statement may take as long as a large table needs. */
  async longSession<Result>(work: (sql: Sql) => Promise<Result>): Promise<Result> {
    const source = await new DataSource(this.untimed).initialize();
    return work(new Sql(source.manager)).finally(() => source.destroy());
  }

  longTransaction<Result>(work: (sql: Sql) => Promise<Result>): Promise<Result> {
    return this.longSession((session) =>
      session.transaction(async (sql) => {
        await sql.rows(`SET LOCAL idle_in_transaction_session_timeout = '30s'`);
        return work(sql);
      }),
    );
  }

  listen(channel: string, subscriber: Subscriber): void {
    this.notifications.subscribe(channel, subscriber);
  }

  /** Lets others see in `pg_stat_activity` that this process lives, however idle it is. */
  stayConnected(): void {
    this.listen('presence', { onNews() {}, onListening() {} });
  }

  async close(): Promise<void> {
    await Promise.all([this.notifications.close(), this.cursors.close(), this.source.destroy()]);
  }
}
