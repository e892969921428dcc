import { BATCH_ROWS } from '#languages/stream-sql';
import { TURN_MS } from './turns.js';

const MUCH_OUTPUT = 1024 * 1024;
/** While some state is unread, each row may have to wait for Postgres several times. */
const ROWS_WHILE_LOADING = 4;

/** Keeps a task's batches as large as fits a turn, since a row may call a slow function or make thousands of others. */
export class BatchPace {
  rows = 1;

  note(tookMs: number, outputLength: number, isLoading: boolean): void {
    const load = Math.max(tookMs / TURN_MS, outputLength / MUCH_OUTPUT);
    if (load < 0.5) this.rows = Math.min(isLoading ? ROWS_WHILE_LOADING : BATCH_ROWS, 2 * this.rows);
    else if (load > 2) this.rows = Math.ceil(this.rows / Math.min(load, 8));
  }
}
