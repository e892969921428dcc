export { PostOptions, StreamIngestion } from './stream-ingestion.js';
