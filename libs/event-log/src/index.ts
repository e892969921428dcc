export { EventLog, kafkaOptions } from './event-log.js';
export type { StartPoint } from './topics.js';
export { partitionForKey } from './kafkajs-internals.js';
export type { LogWriter } from './log-writer.js';
export { packRecords, unpackRecords } from './record-batch.js';
