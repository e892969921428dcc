export { columns, Database, Sql } from './database.js';
export {
  hasDependents,
  isBadValue,
  isCancelled,
  isDatabaseError,
  isForeignKeyViolation,
  isLockRefused,
  isMissingTable,
  isUniqueViolation,
  isUnreachable,
  lacksPrivilege,
  startError,
} from './faults.js';
export { escapeIdentifier, escapeLiteral } from 'pg';
