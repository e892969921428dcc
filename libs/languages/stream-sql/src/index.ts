export { CsvTyping } from './files/csv-typing.js';
export { runOnFiles } from './files/file-run.js';
export { referenceRecords, type QueryFile } from './files/records.js';
export type { UserFunctions } from './javascript/user-functions.js';
export { bound, given, openFunctions } from './plan/binding.js';
export { explain } from './plan/explain.js';
export { BOUND_EXAMPLE } from './plan/joins.js';
export {
  hasOwnTimes,
  holdsRows,
  longestHoldOf,
  stepsLosingState,
  whyOneTask,
  type Alias,
  type Input,
  type Plan,
} from './plan/plan.js';
export { planQuery } from './plan/planner.js';
export { isNull, OBJECT, TIME, type Column } from './rows/column.js';
export { Events, type Envelopes, type FromMessage } from './rows/events.js';
export type { Cause } from './rows/heads.js';
export { Label } from './rows/made-records.js';
export { BATCH_ROWS } from './rows/rows.js';
export { Writer } from './rows/writer.js';
export { Engine } from './run/engine.js';
export { metadataOf, recordOf } from './run/metadata.js';
export { timeless, type ReferenceChange, type ReferenceRow } from './run/reference.js';
export { Results } from './run/results.js';
export { COUNTER_NAMES, noCounts, type Failure, type Sink } from './run/sink.js';
export { STATE_FORMAT } from './state/ledger.js';
export { Memory } from './state/memory.js';
export { State, storedText } from './state/state.js';
export { TemporaryDisk } from './state/temporary-disk.js';
export { EARLIEST, outOfOrderOf, type TimePolicy } from './time/policy.js';
export { expected, toDateTime, toDouble, toText } from './values/convert.js';
export { DataError, JobHalt } from './values/data-error.js';
export { DateTime } from './values/date-time.js';
export { JsonReader } from './values/json-reader.js';
export { toJson } from './values/json-writer.js';
export { fieldOf, HubRecord, isRecord } from './values/record.js';
export { isArray, type SqlRecord, type Value } from './values/value.js';
