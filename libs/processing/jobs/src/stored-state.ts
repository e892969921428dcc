import { setImmediate } from 'node:timers/promises';
import { newerFormat, TidegateError } from '#core/base';
import { STATE_FORMAT, type State } from '#languages/stream-sql';
import type { Sql } from '#platform/postgres';
import type { Lease } from '#streams/leases';

/** A query fetches at most so many values, and stops after the one that brings it to so many bytes. */
const A_FETCH = { values: 2000, bytes: 8 * 1024 * 1024 };

function assertKnownFormat([format]: Buffer): void {
  if (format === 1)
    throw new TidegateError(
      'format.conflict',
      'The state has format 1, which no release wrote.',
      'Create the job anew.',
    );
  if (format !== 2 && format !== STATE_FORMAT) throw newerFormat('The state', format);
}

/** This is for the values that are JSON in every format. */
export function textOfState(value: Buffer): string {
  assertKnownFormat(value);
  return value.toString('utf8', 1);
}

/** Reads a task's state in parts, since the whole may be far more than the process could hold. */
export async function loadState(sql: Sql, { groupId, task }: Lease, state: State, signal: AbortSignal): Promise<void> {
  // Base64 is a third shorter than the hex in which Postgres would send the bytes, and quicker to read.
  const fetchAfter = (key: Buffer) =>
    sql.rows<{ key: Buffer; value: string }>(
      `SELECT key, encode(value, 'base64') AS value FROM (
         SELECT key, value, sum(length(value)) OVER (ORDER BY key ROWS UNBOUNDED PRECEDING) - length(value) AS before
         FROM (SELECT key, value FROM task_state WHERE group_id = $1 AND task = $2 AND key > $3 ORDER BY key LIMIT $4) next
       ) sized WHERE before < $5 ORDER BY key`,
      [groupId, task, key, A_FETCH.values, A_FETCH.bytes],
    );
  for (let rows = await fetchAfter(Buffer.alloc(0)), last; (last = rows.at(-1));) {
    signal.throwIfAborted();
    const load = async () => {
      await setImmediate();
      for (const { key, value } of rows) {
        const bytes = Buffer.from(value, 'base64');
        assertKnownFormat(bytes);
        state.load(key.toString(), bytes);
      }
    };
    [rows] = await Promise.all([fetchAfter(last.key), load()]);
  }
}
