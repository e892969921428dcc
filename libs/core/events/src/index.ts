export {
  HUB_EVENTS,
  isBuiltIn,
  isKeyedByDevice,
  MQTT_MESSAGES,
  onlyWriterOf,
  OpenStream,
  TELEMETRY,
} from './built-in-streams.js';
export { afterVarint, ByteReader, ByteWriter, int64At, varintAt, varintSize } from './bytes.js';
export { faultsOf, orderingKey, STRUCTURED_TYPE, type CloudEvent } from './cloud-events/attributes.js';
export { fromAttributes, fromBinaryMode } from './cloud-events/binary-mode.js';
export { isJsonType, mediaTypeOf } from './cloud-events/media-type.js';
export { stateIn, tellsState } from './device-state.js';
export { eventTopicOf, type Envelope, type PublishProperties, type QoS } from './envelope.js';
export { encodeBody, toEvent, type HubEvent } from './event.js';
export { InvalidEventsError, type EventFault, type Fault } from './event-faults.js';
export { EventCursor, EventList } from './event-list.js';
export { bodyView, eventViewJson, type EventView } from './event-view.js';
export { decodeHeaders, encodeHeaders, type Header } from './headers.js';
export { publishOptionsOf, statedTopicOf, topicOf } from './heard.js';
export { distinctProperties, propertyBytes } from './message-properties.js';
export {
  plainRecord,
  type Gap,
  type LogPosition,
  type LogRecord,
  type NewRecord,
  type RecordBatch,
  type RecordReader,
  type Slice,
} from './record.js';
export { RecordCursor, RecordView, viewOf } from './record-cursor.js';
export {
  admittedHeaders,
  copyOf,
  correlationIdOf,
  decodedHeaders,
  deviceHeaders,
  deviceIdAt,
  deviceIdOf,
  generationIdOf,
  headerFinder,
  hubEventHeaders,
  hubMessageHeaders,
  identityIn,
  isBackfill,
  isDecoded,
  messageIdOf,
  moduleIdOf,
  originHeaders,
  originOf,
  ownHeaders,
  passedIdentityHeaders,
  policyHeaders,
  policyOf,
  postedProperties,
  ownPropertiesOf,
  propertiesOf,
  propertyFinder,
  receivedMsOf,
  stampOf,
  unknownFormatOf,
  type AuthMethod,
  type DecodedFrom,
  type Emitted,
  type MessageProperties,
  type Origin,
  type Sender,
  type Stamp,
  type StampedProperties,
  type SystemProperty,
} from './record-format.js';
export { firstCopies, originIn } from './repeats.js';
export { giveBack, takeBuffer } from './spare-buffers.js';
