export { USUAL_BATCHES, type BatchLimits } from './batch-size.js';
export type {
  Assignment,
  Checkpoint,
  CheckpointStore,
  Group,
  Lease,
  LeaseView,
  Position,
  Replay,
  Worker,
} from './checkpoint-store.js';
export { isPassing } from './failures/passing-errors.js';
export { HeldTask, type TaskDriver } from './held-task.js';
export { EventProcessorHost, type HostOptions } from './host.js';
export { crossGap, describeGap, isHistory, isMuted, withoutRepeats } from './position.js';
export type { CommandOptions, EmitOptions, PatchOptions, Processor, ProcessorContext } from './processor/processor.js';
export { ProcessorRunner, type RunnerOptions } from './processor/runner.js';
export { stateValueOf, type State } from './processor/state.js';
export { withDesired, type DesiredPatch, type DeviceTwin, type ReadTwins } from './processor/twins.js';
export {
  DeadlineError,
  NO_OUTCOME,
  RetryableError,
  TaskLostError,
  type CloseReason,
  type Outcome,
  type StoredState,
  type Task,
  type TaskHandler,
} from './task-handler.js';
export { OUTSIDE_WORKER_PREFIX, STORE_CALLS, type StoreAnswer, type StoreCall, type StoreRequest } from './wire.js';
