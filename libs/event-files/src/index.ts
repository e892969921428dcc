export { findHeader, type CsvHeader } from './csv-header.js';
export { csvRecords, headOf, type CsvRow } from './csv-records.js';
export { csvValues, type CsvValue } from './csv-values.js';
export {
  decoderFor,
  FileOptions,
  type EventFile,
  type FileEvent,
  type FileEvents,
  type FileFormat,
  type Reading,
} from './event-file.js';
export { jsonEvents } from './json-events.js';
export { recognised } from './recognised.js';
export { addSamples } from './samples.js';
export { typedEvents } from './typed-events.js';
