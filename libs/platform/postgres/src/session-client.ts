import pg from 'pg';
import { withinMs } from '#core/base';

export type SessionSettings = Readonly<Record<string, string>>;

const KEPT_WAITING_MS = 3000;

/** By their ids in Postgres, `bigint` and `bigint[]` are read as `integer` and `integer[]` are. */
const READ_AS = new Map<number, number>([
  [20, 23],
  [1016, 1007],
]);

/**
 * The class of every connection that the hub makes, for a pool or by itself.
 * `onKeptWaiting` is told of one that has signed in, and gets no answer to its first statement.
 */
export function clientWith(settings: SessionSettings, onKeptWaiting = () => {}): typeof pg.Client {
  // PgBouncer refuses most settings as parameters of the connection.
  const statements = Object.entries(settings).map(([name, value]) => `SET ${name} = ${pg.escapeLiteral(value)};`);

  return class SessionClient extends pg.Client {
    constructor(config?: string | pg.ClientConfig) {
      super(config);
      for (const [type, other] of READ_AS)
        this.setTypeParser(type, this.getTypeParser(other) as (text: string) => unknown);
      // A pool takes its listener off as it hands a connection over, and TypeORM adds its own a moment later.
      // An error that arrived with the last reply falls between the two, and would end the process.
      // The connection's queries fail with it anyway.
      this.on('error', () => {});
    }

    /** A pool calls it with a callback, and its time limit so covers the settings too. */
    override connect(callback?: unknown): Promise<this> {
      const connected = this.#connect();
      const done = callback as ((error?: unknown) => void) | undefined;
      if (done) connected.then(() => done(), done);
      return connected;
    }

    async #connect(): Promise<this> {
      try {
        await super.connect();
        const applied = this.query(statements.join(' '));
        if (!(await withinMs(KEPT_WAITING_MS, applied))) onKeptWaiting();
        await applied;
        return this;
      } catch (error) {
        this.connection.stream.destroy();
        throw error;
      }
    }
  };
}
