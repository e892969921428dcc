export { Batcher } from './batches.js';
export { draftDefinition, type DraftOptions } from './draft-definition.js';
export { eventFile, FILE_FORMATS, readingOf, readText, type FileChoices } from './local-files.js';
export type { Reporter } from './reporter.js';
export { RowFiles } from './row-files.js';
export { uploadFile, type UploadOptions } from './upload.js';
export { writeWhole } from './write-whole.js';
