export { escapeIdentifier, escapeLiteral } from 'pg';
export type { RowsNow } from './blocking-reads.js';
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
