import { once } from 'node:events';
import { MessageChannel, receiveMessageOnPort, Worker } from 'node:worker_threads';
import { TidegateError } from '#core/base';
import type { Question, Reply, ThreadSetup } from './blocking-thread.js';

/** The process does nothing else meanwhile, so this must stay well below a lease and an idle transaction's 5 s. */
const MOST_WAIT_MS = 2000;

/** Gives a query's rows, and holds up the whole process until it has them. */
export type RowsNow = <Row>(statement: string, parameters: unknown[]) => Row[];

class Thread {
  users = 0;
  readonly started: Promise<unknown>;
  readonly #worker: Worker;
  readonly #channel = new MessageChannel();
  readonly #replies = new Int32Array(new SharedArrayBuffer(4));
  #lastId = 0;
  /** This is the end of all waiting, until the event loop has had a turn. */
  #endMs: number | undefined;

  constructor(target: Pick<ThreadSetup, 'url' | 'instanceId'>) {
    const port = this.#channel.port2;
    const workerData: ThreadSetup = { ...target, port, replies: this.#replies };
    this.#worker = new Worker(new URL('blocking-thread.js', import.meta.url), { workerData, transferList: [port] });
    this.started = once(this.#worker, 'message');
    // A thread that has failed gives no answer, and that is reported.
    this.#worker.on('error', () => {});
  }

  readonly rows: RowsNow = <Row>(statement: string, parameters: unknown[]) => {
    const port = this.#channel.port1;
    const id = ++this.#lastId;
    if (this.#endMs === undefined) setImmediate(() => (this.#endMs = undefined));
    const endMs = (this.#endMs ??= performance.now() + MOST_WAIT_MS);
    port.postMessage({ id, statement, parameters } satisfies Question);
    for (;;) {
      const count = Atomics.load(this.#replies, 0);
      const reply = receiveMessageOnPort(port)?.message as Reply | undefined;
      if (reply?.id === id && 'rows' in reply) return reply.rows as Row[];
      if (reply?.id === id && 'error' in reply) throw new TidegateError('database.unavailable', reply.error);
      if (!reply && Atomics.wait(this.#replies, 0, count, endMs - performance.now()) === 'timed-out')
        throw new TidegateError('database.unavailable', `Postgres has taken over ${MOST_WAIT_MS / 1000} s.`);
    }
  };

  end(): void {
    this.#channel.port1.close();
    void this.#worker.terminate();
  }
}

/** Serves code that cannot await. A thread asks Postgres, and lives only while somebody may need it. */
export class BlockingReads {
  #thread: Thread | undefined;

  constructor(private readonly target: Pick<ThreadSetup, 'url' | 'instanceId'>) {}

  async during<Result>(work: (rowsNow: RowsNow) => Promise<Result>): Promise<Result> {
    const thread = (this.#thread ??= new Thread(this.target));
    thread.users++;
    try {
      await thread.started;
      return await work(thread.rows);
    } finally {
      if (--thread.users === 0) {
        thread.end();
        this.#thread = undefined;
      }
    }
  }
}
