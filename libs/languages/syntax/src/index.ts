export { QueryError, QueryText, suggestion, type Note, type Span } from './query-text.js';
export { matchAt, matchToken, TokenReader, type QueryLimits, type Token } from './token-reader.js';
