export { QueryError, QueryText, suggestion, type Note, type Span } from './query-text.js';
export { TokenReader, type KeyedToken } from './token-reader.js';
