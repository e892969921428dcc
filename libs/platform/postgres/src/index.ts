export { escapeIdentifier, escapeLiteral } from 'pg';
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
  refusingDuplicate,
  startError,
} from './faults.js';
