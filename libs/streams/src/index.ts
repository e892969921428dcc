export { NewStream, StreamChange, StreamEntity } from './stream.js';
export { Streams } from './streams.js';
export { EventQuery, StartPointInput } from './event-query.js';
export { StreamEvents } from './stream-events.js';
export { isShorter, lossOf, olderThan, type Loss } from './loss.js';
