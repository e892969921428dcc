import type { Blame } from '#core/base';
import type { JobTerms } from '../resources/job.js';
import type { JobOutput } from '../resources/job-output.js';
import type { GroupView } from './groups.js';

/** A plan as people and the API see it. */
export interface Explanation {
  readonly inputs: readonly string[];
  readonly references: readonly string[];
  readonly outputs: readonly string[];
  readonly functions: readonly string[];
  readonly steps: readonly {
    readonly name: string;
    readonly reads: readonly string[];
    readonly operations: readonly string[];
  }[];
  readonly tasks: 'one' | 'one a partition';
  readonly why: string;
  readonly notes: readonly QueryNote[];
}

/** Of one input or step. `late` rows are not `failed` too. */
export type Counters = Record<'in' | 'out' | 'filtered' | 'late' | 'adjusted' | 'failed', number>;

export interface LateSender {
  /** A device, or whatever else keys the events. Null for those with no key. */
  readonly sender: string | null;
  readonly events: number;
  /** The `outOfOrderSeconds` that would have kept them all. */
  readonly toleranceSeconds: number;
}

export interface Preview {
  readonly outputs: Record<string, unknown[]>;
  /** The query gives more rows than these. */
  readonly isCut: boolean;
  /** It is set if a limit ended the reading of a range at this time of arrival. */
  readonly stoppedAt?: Date;
  readonly steps: readonly ({ readonly name: string } & Counters)[];
  readonly failures: readonly { step: string; reason: string; stream: string; partition: number; offset: number }[];
  readonly plan: Explanation;
}

/** A plan comes whenever the query parses, even if a name in it is not bound. */
export interface JobCheck {
  readonly plan?: Explanation;
  readonly problem?: Blame & {
    readonly code: string;
    /** The message without its remedy. */
    readonly detail: string;
    readonly message: string;
    readonly line?: number;
    readonly column?: number;
  };
}

/** Lines and columns count from 1. An `extension` is something that Azure would refuse. */
export interface QueryNote {
  readonly kind: 'warning' | 'extension';
  readonly message: string;
  readonly line: number;
  readonly column: number;
}

export interface JobView extends Omit<JobTerms, 'inputs'> {
  readonly name: string;
  /** A file is shown by its options, size and hash. */
  readonly inputs: Record<string, object>;
  readonly outputs: Record<string, JobOutput>;
  readonly plan: Explanation;
  readonly status: Pick<
    GroupView,
    | 'warnings'
    | 'deadLetters'
    | 'latestDeadLetterReason'
    | 'expiredDeadLetters'
    | 'expiredWebhookRows'
    | 'withheldCommands'
    | 'withheldPublishes'
    | 'withheldWebhookRows'
    | 'webhooks'
    | 'undeliverableCommands'
  > & {
    readonly steps: Preview['steps'];
    readonly stateBytes: number;
    readonly lateSenders: readonly LateSender[];
    /** `halted` by the hub until somebody acts, or `waiting` for something that may pass. */
    readonly state: 'running' | 'starting' | 'waiting' | 'halted' | 'stopped';
    readonly problem: string | null;
    readonly lag: number | null;
    readonly watermark: Date | null;
    readonly lastError: { readonly step: string; readonly reason: string; readonly time: Date } | null;
  };
}
