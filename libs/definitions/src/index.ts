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
export { isCloudEvent, isEnvelope, rewrap, unwrap } from './envelope.js';
export {
  describeFaults,
  EventChecker,
  valueAt,
  type AdmittedEvent,
  type FaultyEvent,
  type ValidEvent,
} from './event-checker.js';
export { breakingChanges } from './evolution.js';
export { Inferrer, type Inference } from './inference.js';
export { jsonSchemaOf } from './json-schema.js';
export { foldName, type Members, type Value } from './members.js';
export { isErrorMark, meansNoValue } from './placeholders.js';
export { Refusal } from './refusal.js';
export { scalarJson } from './scalars.js';
export { describeExample, type Example } from './sighting.js';
export { assertSound } from './soundness.js';
export { Clock } from './time.js';
