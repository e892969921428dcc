export { ConsumerGroups, Move, NewReaderGroup, type NewGroup } from './consumer-groups.js';
export {
  DeadLetterQuery,
  DeadLetters,
  DeadLetterSelection,
  saveRefused,
  type DeadLetterView,
  type RefusedEvent,
} from './dead-letters.js';
export { DELETED_GROUPS_CHANNEL, GroupEntity, READER_KIND, ROUTE_KIND } from './group.js';
export { GAPS_KEPT, GroupViews, type GroupView } from './group-views.js';
export { OUTBOX_CHANNEL, OutboxRelay } from './outbox.js';
export { reconcileCheckpoints } from './reconcile.js';
export { PostgresCheckpointStore, RowSink } from './postgres-store.js';
export type { Layout } from './task-layout.js';
export { OutsideStore } from './outside-store.js';
export { twinReader } from './twin-access.js';
