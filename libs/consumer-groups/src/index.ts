export { ConsumerGroups, Move, NewReaderGroup, type NewGroup } from './consumer-groups.js';
export { DeadLetterQuery, DeadLetters, DeadLetterSelection, type DeadLetter } from './dead-letters.js';
export { GroupEntity } from './group.js';
export { GroupViews, type GroupView } from './group-views.js';
export { OutboxRelay } from './outbox.js';
export { PostgresCheckpointStore } from './postgres-store.js';
