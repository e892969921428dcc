export { backUp } from './backup/back-up.js';
export type { ReplacedHub } from './backup/replaced-hub.js';
export { restore, type RestoreOptions } from './backup/restore.js';
export type { Withdrawals } from './backup/withdrawals.js';
export { openLog } from './logs.js';
export { runStep, spawnDaemon } from './daemon.js';
export { DataFolder } from './data-folder.js';
export { isRunning } from './process-identity.js';
export { ensurePrograms, findProgram } from './programs.js';
export { javaEnvironment } from './java.js';
export { kafkaJars, KAFKA_PROGRAMS } from './kafka.js';
export { POSTGRES_PROGRAM, postgresTool, preparePostgres } from './postgres.js';
export { LocalStack, SERVICES, type StackOptions } from './stack.js';
export {
  healthOf,
  readRunningStack,
  RUN_RECORD,
  stackStatus,
  stopStack,
  type HubAccess,
  type RunRecord,
  type StackStatus,
} from './status.js';
