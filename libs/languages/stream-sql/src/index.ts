export { BLOCK_ROWS, causeAt, type Block, type BlockCause } from './columns/block.js';
export { EventColumns } from './columns/event-columns.js';
export { CsvTyping } from './files/csv-typing.js';
export { runOnFiles } from './files/file-run.js';
export { referenceRecords, type QueryFile } from './files/records.js';
export type { UserFunctions } from './javascript/user-functions.js';
export { bound, given, openFunctions } from './plan/binding.js';
export { explain } from './plan/explain.js';
export { BOUND_EXAMPLE } from './plan/joins.js';
export { hasTwoPhases } from './plan/phases.js';
export {
  hasOwnTimes,
  holdsRows,
  stepsLosingState,
  whyOneTask,
  type Alias,
  type Input,
  type Plan,
} from './plan/plan.js';
export { planQuery } from './plan/planner.js';
export type { Digest } from './run/digest.js';
export { Engine, type InputEvent, type WaysIn } from './run/engine.js';
export { metadataOf, recordOf } from './run/metadata.js';
export { timeless, type ReferenceChange, type ReferenceRow } from './run/reference.js';
export type { Cause, Row } from './run/row.js';
export { COUNTER_NAMES, noCounts, type Failure, type Sink } from './run/sink.js';
export { decode, encode } from './state/codec.js';
export { EARLIEST, outOfOrderOf, type TimePolicy } from './time/policy.js';
export { expected, toDateTime, toDouble, toText } from './values/convert.js';
export { DataError, JobHalt } from './values/data-error.js';
export { DateTime } from './values/date-time.js';
export { JsonReader } from './values/json-reader.js';
export { toJson } from './values/json-writer.js';
export { Field, fieldOf, HubRecord, isRecord, Shape, ShapedRecord } from './values/record.js';
export { textAt } from './values/short-texts.js';
export { isArray, type SqlRecord, type Value } from './values/value.js';
