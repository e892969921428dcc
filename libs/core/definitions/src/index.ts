export { columnsOf, identifierFor, type Column } from './columns.js';
export { plainDecimal } from './decimal.js';
export {
  allProperties,
  DataType,
  Definition,
  EpochUnit,
  Folder,
  NUMBER_TYPES,
  TimeZone,
  type Feed,
  type Property,
  type ScalarType,
} from './definition.js';
export { isCloudEvent, isEnvelope, unwrap } from './envelope.js';
export {
  describeFaults,
  EventChecker,
  valueAt,
  type AdmittedEvent,
  type FaultyEvent,
  type ValidEvent,
} from './event-checker.js';
export { breakingChanges } from './evolution.js';
export type { CsvColumn } from './files/column-profile.js';
export { findHeader, type CsvHeader } from './files/csv-header.js';
export { csvRecords, headOf, type CsvRow } from './files/csv-records.js';
export { csvValues, type CsvValue } from './files/csv-values.js';
export {
  decoderFor,
  FileOptions,
  type EventFile,
  type FileEvent,
  type FileEvents,
  type FileFormat,
  type Reading,
} from './files/event-file.js';
export { jsonEvents } from './files/json-events.js';
export { recognised } from './files/recognised.js';
export { addSamples } from './files/samples.js';
export { typedEvents } from './files/typed-events.js';
export { Inferrer, type Inference } from './inference.js';
export { jsonSchemaOf } from './json-schema.js';
export { describeExample } from './member-profile.js';
export type { Members, Value } from './members.js';
export { Refusal } from './refusal.js';
export { scalarJson } from './scalars.js';
export { seriesColumns } from './series.js';
export { assertSound } from './soundness.js';
export { Clock } from './time.js';
