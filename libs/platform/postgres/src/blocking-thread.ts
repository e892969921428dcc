// This is the thread of `BlockingReads`. It tells its parent once it is connected.
import { parentPort, workerData, type MessagePort } from 'node:worker_threads';
import pg from 'pg';
import { errorText } from '#core/base';
import { connectionsTo } from './connections.js';

export interface ThreadSetup {
  readonly url: string;
  readonly instanceId: string;
  readonly port: MessagePort;
  /** It counts the replies, so that the asker can sleep until the next. */
  readonly replies: Int32Array;
}

export interface Question {
  readonly id: number;
  readonly statement: string;
  readonly parameters: unknown[];
}

export type Reply = { readonly id: number } & ({ readonly rows: unknown[] } | { readonly error: string });

const { url, instanceId, port, replies } = workerData as ThreadSetup;
const connectionWith = await connectionsTo(url, instanceId, { warn() {} });
const pool = new pg.Pool({ ...connectionWith({ idle_session_timeout: '30s' }), max: 1, query_timeout: 5000 });
// The pool drops an idle connection that ends.
pool.on('error', () => {});

async function answer({ id, statement, parameters }: Question): Promise<void> {
  const reply: Reply = await pool.query(statement, parameters).then(
    ({ rows }) => ({ id, rows }),
    (error: unknown) => ({ id, error: errorText(error) }),
  );
  port.postMessage(reply);
  Atomics.add(replies, 0, 1);
  Atomics.notify(replies, 0);
}

port.on('message', (question: Question) => void answer(question));
await pool.query('SELECT');
parentPort?.postMessage('connected');
