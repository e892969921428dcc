export { saveRefused, type RefusedEvent } from './checkpoints/dead-letters.js';
export { PostgresCheckpointStore, RowSink } from './checkpoints/postgres-store.js';
export { reconcileCheckpoints } from './checkpoints/reconcile.js';
export { ConsumerGroups } from './consumer-groups.js';
export { GAPS_KEPT, GroupViews } from './group-views.js';
export {
  DELETED_GROUPS_CHANNEL,
  GroupEntity,
  JOB_KIND,
  PROCESSOR_KIND,
  READER_KIND,
  ROUTE_KIND,
  workerKindOf,
} from './group.js';
export { GroupsModule } from './groups.module.js';
export type { Layout } from './task-layout.js';
export { hostOptions, startWorker, WORKER_PROVIDERS } from './worker.js';
