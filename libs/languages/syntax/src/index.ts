export type { QueryNote as Note } from '#core/api';
export { QueryError, QueryText, suggestion, type Span } from './query-text.js';
export { matchAt, matchToken, TokenReader, type QueryLimits, type Token } from './token-reader.js';
