export { IngestionApiModule } from './ingestion-api.module.js';
export { IngestionModule } from './ingestion.module.js';
