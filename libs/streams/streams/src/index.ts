export { DEFINITION_KIND, DefinitionCatalog, type NewVersion, type StoredDefinition } from './catalog.js';
export { StartPointInput } from './event-query.js';
export { isShorter, lossOf, olderThan, type Loss } from './loss.js';
export { NewStream, StreamChange, StreamEntity } from './stream.js';
export { Streams } from './streams.js';
export { StreamsModule } from './streams.module.js';
