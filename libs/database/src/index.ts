export { columns, Database, type DatabaseOptions, type Sql } from './database.js';
export { isForeignKeyViolation, isUniqueViolation, isUnreachable } from './faults.js';
