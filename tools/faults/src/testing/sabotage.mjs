// Breaks four promises inside the services that load it, to show that the audit notices.
import { EventLog } from '#platform/kafka';
import { Database } from '#platform/postgres';

// No fencing: a checkpoint is stored whatever its epoch and number.
const sql = Object.getPrototypeOf(Database.prototype);
const { rows } = sql;
sql.rows = function (statement, parameters) {
  const unfenced = statement.replace('epoch = $3 AND checkpoint = $4::bigint - 1', '$3::bigint IS NOT NULL');
  return rows.call(this, unfenced, parameters);
};

// Stale summaries: an hour that is summarised again keeps its old summary too.
const unfencedRows = sql.rows;
sql.rows = function (statement, parameters) {
  return unfencedRows.call(
    this,
    statement.replace(/^DELETE FROM \S+_hours WHERE _period/, '$& IS NULL AND _period'),
    parameters,
  );
};

// Early acknowledgement: a device's event counts as stored as soon as it is queued.
// Other streams are spared, since the run would wait in vain for a window that was lost.
const { writer } = EventLog.prototype;
EventLog.prototype.writer = function (stream, options) {
  const hasty = writer.call(this, stream, options);
  if (stream !== 'telemetry') return hasty;
  const append = hasty.append.bind(hasty);
  hasty.append = async (...record) => void append(...record).catch(() => {});
  return hasty;
};

// A leak: one service keeps 8 MB each time that it is weighed.
const hoard = [];
if (process.argv[1].includes('ingestion-api')) process.on('message', () => hoard.push(new Uint8Array(8 * 2 ** 20)));
