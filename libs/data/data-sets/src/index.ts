export { DataSetsModule } from './data-sets.module.js';
export { Definitions } from './definitions.js';
export { Fillers } from './fillers.js';
export { ensureReaderRole } from './reader-role.js';
export { RetentionSweeper } from './retention.js';
export { TableSink } from './table-sink.js';
export { tableName, viewName } from './table.js';
