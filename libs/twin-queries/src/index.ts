export { PageSize, TwinQueries, TwinQueryInput } from './twin-queries.js';
