export { CheckpointsModule } from './checkpoints/checkpoints.module.js';
export { countExpiredItems, saveUnlogged, type UnloggedEvent } from './checkpoints/dead-letters.js';
export { EffectWriters, type Commit, type EffectWriter } from './checkpoints/effect-writers.js';
export { PostgresCheckpointStore } from './checkpoints/postgres-store.js';
export { reconcileCheckpoints } from './checkpoints/reconcile.js';
export { countRefusedPatches } from './checkpoints/task-counts.js';
export { ConsumerGroups, type Rewind } from './consumer-groups.js';
export {
  ALARMS_KIND,
  DECODER_KIND,
  DEFINITION_KIND,
  DELETED_GROUPS_CHANNEL,
  GroupEntity,
  JOB_KIND,
  PROCESSOR_KIND,
  READER_KIND,
  ROUTE_KIND,
  workerKindOf,
} from './group.js';
export { GroupViews } from './group-views.js';
export { GroupsModule } from './groups.module.js';
export { Lane, nextArrival, type Taker } from './lanes/arrivals.js';
export { LogEnds } from './lanes/log-ends.js';
export { PastLanes } from './lanes/past-lanes.js';
export { TaskLanes } from './lanes/task-lanes.js';
export type { Layout } from './task-layout.js';
export { withHostOptions, worker } from './worker.js';
