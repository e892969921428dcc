export { Backlog } from './backlog.js';
export { MOST_EVENTS_A_CALL, USUAL_BATCHES, type BatchLimits } from './batch-size.js';
export { CatchUpLine } from './catch-up-line.js';
export type {
  Assignment,
  Checkpoint,
  CheckpointStore,
  Group,
  Lease,
  LeaseView,
  Position,
  Replay,
  StoredState,
  Worker,
} from './checkpoint-store.js';
export {
  actsOutside,
  EffectList,
  envelopeOf,
  isEvents,
  type AlarmEffect,
  type Cause,
  type Caused,
  type CommandEffect,
  type DecodedEffect,
  type Effect,
  type EventEffect,
  type EventsEffect,
  type PatchEffect,
  type ProcessorEffect,
  type PublishEffect,
} from './effects.js';
export { isPassing } from './failures/passing-errors.js';
export { HeldTask, type TaskDriver } from './held-task.js';
export { EventProcessorHost, type HostOptions } from './host.js';
export { NO_OUTCOME, type Outcome } from './outcome.js';
export {
  crossGap,
  describeGap,
  isHistory,
  isMuted,
  isSamePartition,
  timerOriginOf,
  withoutRepeats,
} from './position.js';
export type { RunnerOptions } from './processor/partition.js';
export type {
  CommandOptions,
  EmitOptions,
  PatchOptions,
  Processor,
  ProcessorContext,
  PublishOptions,
  Timer,
  Timers,
} from './processor/processor.js';
export { ProcessorRunner } from './processor/runner.js';
export { JsonState, RULE_FORMAT, stateValueOf, type State } from './processor/state.js';
export { withDesired, type DeviceTwin, type ReadTwins } from './processor/twins.js';
export {
  DeadlineError,
  RetryableError,
  TaskLostError,
  type CloseReason,
  type DueTimers,
  type Task,
  type TaskHandler,
} from './task-handler.js';
export type { Confirm, Confirmation } from './timers/silence.js';
export { TIMER_FORMAT, TIMER_PREFIX, TimerQueue, type StoredTimer, type TimerOrigin } from './timers/timer-queue.js';
export { OUTSIDE_WORKER_PREFIX, STORE_CALLS, type StoreAnswer, type StoreCall, type StoreRequest } from './wire.js';
