export { DefinitionCatalog, type StoredDefinition } from './catalog.js';
export { CatalogModule } from './catalog.module.js';
export { DataSetWorkerModule } from './data-set-worker.module.js';
export { EventEffectsModule } from './emitted/event-effects.module.js';
export { entitySetOf } from './entity-set.js';
export { ensureReaderRole } from './reader-role.js';
export { viewName } from './tables/names.js';
export { TimedRows, type TimedRow } from './timed-rows.js';
export { RowVersions, type RowVersion, type Timeline } from './versions/row-versions.js';
