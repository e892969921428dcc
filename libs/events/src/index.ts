export { HUB_EVENTS, isBuiltIn, onlyWriterOf, OpenStream, TELEMETRY } from './built-in-streams.js';
export { ByteReader, ByteWriter, varintSize } from './bytes.js';
export { encodeBody, toEvent, type HubEvent } from './event.js';
export { InvalidEventsError, type EventFault, type Fault } from './event-faults.js';
export { bodyView, eventViewJson, type EventView } from './event-view.js';
export { decodeHeaders, encodeHeaders, type Header } from './headers.js';
export { distinctProperties, propertyBytes } from './message-properties.js';
export { plainRecord } from './record.js';
export type { Gap, LogPosition, LogRecord, NewRecord, RecordBatch, RecordReader, Slice } from './record.js';
export { RecordCursor, RecordView } from './record-cursor.js';
export {
  deviceHeaders,
  copyOf,
  correlationIdOf,
  deviceIdOf,
  generationIdOf,
  messageIdOf,
  moduleIdOf,
  emittedHeaders,
  hubEventHeaders,
  isBackfill,
  originOf,
  passedIdentityHeaders,
  postedHeaders,
  producedHeaders,
  propertiesOf,
  receivedMsOf,
  renumbering,
  stampOf,
  unknownFormatOf,
  type AuthMethod,
  type MessageProperties,
  type Origin,
  type Sender,
  type Stamp,
  type SystemProperty,
} from './record-format.js';
export { firstCopies, originIn } from './repeats.js';
