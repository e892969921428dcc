export { DEFINITION_KIND, DefinitionCatalog, type StoredDefinition } from './catalog.js';
export { DataSetsModule } from './data-sets.module.js';
export { Definitions } from './definitions.js';
export { saveEmits } from './emitted/event-writer.js';
export { Fillers } from './fillers.js';
export { ensureReaderRole } from './reader-role.js';
export { RetentionSweeper } from './retention.js';
export { TableSink } from './row-writer.js';
export { tableName, viewName } from './table.js';
