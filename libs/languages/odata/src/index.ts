export { Answers, type Presentation, type RowSource } from './answers.js';
export { holdsDouble, needsDouble } from './doubles.js';
export { memberField } from './expression-sql.js';
export { lastSql } from './last.js';
export { metadataDocument, serviceDocument } from './metadata.js';
export { castSql, SQL_TYPES, storable, SUMMARY_PARTS, summaryColumn, type EntitySet, type RowField } from './model.js';
export { Plan } from './plan.js';
export { MEDIA_TYPES, parseQuery, type Query } from './query.js';
export { parseResource, preferencesOf, withKey } from './request.js';
