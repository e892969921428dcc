export { columns, Database, type DatabaseOptions, type Sql } from './database.js';
export {
  hasDependents,
  isBadValue,
  isCancelled,
  isForeignKeyViolation,
  isLockRefused,
  isMissingTable,
  isUniqueViolation,
  isUnreachable,
} from './faults.js';
export { escapeIdentifier, escapeLiteral } from 'pg';
