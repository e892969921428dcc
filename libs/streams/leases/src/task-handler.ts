import type { LogRecord } from '#core/events';
import type { Group, StoredState } from './checkpoint-store.js';
import type { Outcome } from './outcome.js';
import type { StoredTimer } from './timers/timer-queue.js';

export interface Task {
  /** Differs for every lease. */
  readonly id: string;
  readonly group: Group;
  readonly partitions: readonly { readonly stream: string; readonly partition: number }[];
  /** Aborts when the task is to stop. */
  readonly signal: AbortSignal;
  /** For `process` to tell that it waits for something outside the handler, which may then be why it fails. */
  readonly onOutsideCall?: () => void;
  /** Whether the commands that it causes are only counted. A child process cannot ask this. */
  readonly isMuted?: (cause: LogRecord | StoredTimer) => boolean;
}

export interface DueTimers {
  readonly untilMs: number;
  /** A step fires no more than so many. */
  readonly most: number;
}

/** `released`: the worker is stopping or sharing. `lost`: the lease ended. `restart`: `open` follows. */
export type CloseReason = 'released' | 'lost' | 'restart';

/** The work that a host does under its leases. Calls for one task never overlap. */
export interface TaskHandler {
  open(task: Task, state: StoredState): Promise<Outcome>;
  /** The records are of one partition, in order. A call that throws must leave the task as it was. */
  process(task: Task, records: readonly LogRecord[]): Promise<Outcome>;
  /** The host calls it once `nextTimerMs` has passed, and before any event that arrived later begins a step. */
  fireTimers?(task: Task, due: DueTimers): Promise<Outcome>;
  /** Something went wrong outside `process`. */
  warn(task: Task, problem: string): Promise<void>;
  /** May come for a task that is closed already, when a restart was cut short. */
  close(task: Task, reason: CloseReason): Promise<void>;
}

/** It says nothing about the event, so the task waits for it to pass. */
export class RetryableError extends Error {
  readonly retryable = true;
}

/** The handler has lost what it held for the task, so the host opens it again from the last checkpoint. */
export class TaskLostError extends Error {}

export class DeadlineError extends TaskLostError {
  constructor(
    message: string,
    readonly deadlineMs: number,
  ) {
    super(message);
  }
}
