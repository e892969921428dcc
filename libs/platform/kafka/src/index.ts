export { EventLog, kafkaOptions } from './event-log.js';
export type { KafkaOptions } from './kafkajs-internals.js';
export type { LogRange } from './log-range.js';
export { LogWriter } from './log-writer.js';
export { partitionForKey, partitionForKeyAt } from './partitioner.js';
export { packRecords, unpackRecords } from './record-batch.js';
export { MAX_KEY_BYTES, MAX_RECORD_BYTES } from './topic-settings.js';
export { DEFINITION_STREAM_PREFIX, type StartPoint } from './topics.js';
