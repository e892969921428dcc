export { Appender } from './appender.js';
export { DefinitionIngestion } from './definition-ingestion.js';
export { IdempotentRequests } from './idempotent-requests.js';
export { LargePosts } from './large-posts.js';
export type { PostAnswer } from './options.js';
export { postedFile } from './posted-file.js';
export { StreamIngestion } from './stream-ingestion.js';
