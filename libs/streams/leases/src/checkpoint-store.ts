import type { Gap, LogPosition, LogRecord } from '#core/events';
import type { Caused } from './effects.js';

/** Workers of one kind share the groups of that kind. */
export interface Worker {
  readonly id: string;
  readonly kind: string;
}

export interface Group {
  readonly id: number;
  readonly name: string;
  /** Rises with each change to `spec`. */
  readonly revision: number;
  /** What to run. Only the handler of the group's kind can read it. */
  readonly spec: unknown;
}

/** Every change of owner takes a new epoch, so a lease that has ended can never be used again. */
export interface Lease {
  readonly groupId: number;
  readonly task: number;
  readonly epoch: number;
}

export interface LeaseView {
  /** Those whose time has not run out, by the store's clock. */
  readonly workers: readonly string[];
  readonly tasks: readonly (Lease & {
    /** It is null when the task is free or its owner's time has run out. */
    readonly owner: string | null;
    readonly hasReplays: boolean;
    /** This is its group's, where one worker runs several kinds. */
    readonly kind?: string;
  })[];
}

/** How far a task has come in one of its partitions. `offset` is the next one to read. */
export interface Position extends LogPosition {
  /** Events before this offset are history, and cause no command. */
  readonly liveFrom: number;
  /** The highest sequence seen from each origin, to drop records that an outbox wrote twice. */
  readonly origins: Readonly<Record<string, number>>;
}

/** Each value begins with the version of its format, which belongs to the handler. */
export type StoredState = ReadonlyMap<string, Buffer>;

export interface Assignment {
  readonly group: Group;
  readonly commandsFromHistory: boolean;
  readonly checkpoint: number;
  readonly positions: readonly Position[];
  readonly state: StoredState;
}

export interface Unused {
  readonly record: LogRecord;
  /** If some of the record was used: what was not, in the handler's own words. Those of several checkpoints add up. */
  readonly parts?: readonly string[] | null;
}

export interface Replay extends Unused {
  readonly deadLetterId: number;
}

/** All of it is stored, or none. */
export interface Checkpoint {
  /** One more than the last. */
  readonly number: number;
  readonly positions: readonly Position[];
  /** Null deletes the key. */
  readonly state: readonly (readonly [key: string, value: Buffer | null])[];
  readonly effects: readonly Caused[];
  /** How many effects of each kind history would have had. */
  readonly withheld: Readonly<Record<string, number>>;
  readonly deadLetters: readonly (Unused & { readonly reason: string })[];
  readonly replayedDeadLetterIds: readonly number[];
  readonly gaps: readonly Gap[];
}

/** Holds leases and checkpoints. Any call may fail after it has taken effect, and is safe to repeat. */
export interface CheckpointStore {
  /** Announces the worker and renews all its leases for `leaseMs`. */
  renew(worker: Worker, leaseMs: number): Promise<LeaseView>;
  /** Takes each task that still has the epoch seen and no other live owner. Returns the leases won. */
  claim(worker: Worker, seen: readonly Lease[]): Promise<Lease[]>;
  release(lease: Lease): Promise<void>;
  /** Ends the worker's time now. */
  leave(worker: Worker): Promise<void>;
  /** Calls back when the view may have changed. A missed call costs time, never correctness. */
  watch(onChange: () => void): void;

  /** Gives nothing if the lease has ended. Without `hasState`, it may leave the state out. */
  load(lease: Lease, hasState?: boolean): Promise<Assignment | undefined>;
  /** False if the lease has ended. A repeat of the last commit stores nothing and gives true. */
  commit(lease: Lease, checkpoint: Checkpoint): Promise<boolean>;
  /** The oldest dead letters that a user has asked to replay. */
  replays(lease: Lease): Promise<Replay[]>;
  /** Tells users why the task is waiting. A commit clears it too. */
  report(lease: Lease, problem: string | null, isHalt?: boolean): Promise<void>;
}
