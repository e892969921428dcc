import type { EventView, Gap } from '#core/events';
import type { NewProcessor } from '../resources/processor.js';
import type { NewRoute } from '../resources/route.js';

export interface WaitingWebhook {
  readonly output: string;
  readonly events: number;
  /** Why the last try failed, or that the rows are overdue. */
  readonly problem: string | null;
}

export interface GroupView {
  readonly name: string;
  readonly stream: string;
  readonly kind: string;
  /** The processor, job, route or definition that reads under it. */
  readonly consumer: string;
  readonly paused: boolean;
  /** Of all its partitions. Null while Kafka cannot be asked. */
  readonly lag: number | null;
  /** Why the first partition that is waiting does so, or else why an output is stuck. */
  readonly problem: string | null;
  /** What it names and the hub lacks, such as a rule's sensor or a route's target. */
  readonly warnings: readonly string[];
  readonly partitions: readonly {
    /** Only for a group that reads several. */
    readonly stream?: string;
    readonly partition: number;
    readonly owner: string | null;
    /** The next offset to read. */
    readonly checkpoint: number;
    /** Null while Kafka cannot be asked. */
    readonly lag: number | null;
    /** Why it is waiting. */
    readonly problem: string | null;
  }[];
  /** Workers that hold none of its partitions, because there are too few. */
  readonly idleWorkers: readonly string[];
  /** Commands that history caused, and that were not sent. */
  readonly withheldCommands: number;
  readonly undeliverableCommands: { readonly count: number; readonly latestReason: string | null };
  /** The same for patches of desired properties. */
  readonly withheldPatches: number;
  readonly refusedPatches: { readonly count: number; readonly latestReason: string | null };
  readonly withheldPublishes: number;
  readonly withheldWebhookRows: number;
  readonly webhooks: readonly WaitingWebhook[];
  readonly deadLetters: number;
  readonly latestDeadLetterReason: string | null;
  /** What retention has deleted since the group was made. */
  readonly expiredDeadLetters: number;
  /** Those that became dead letters because they had waited too long. */
  readonly expiredWebhookRows: number;
  /** The latest few, newest first. */
  readonly gaps: readonly (Gap & { readonly foundAt: string })[];
}

/** All that can be wrong with a consumer. */
export type Trouble = Pick<
  GroupView,
  'problem' | 'warnings' | 'deadLetters' | 'latestDeadLetterReason' | 'undeliverableCommands'
>;

export type GroupTrouble = Trouble & Pick<GroupView, 'name'>;

export interface DeadLetterView extends EventView {
  readonly id: number;
  readonly consumerGroup: string;
  readonly stream: string;
  readonly reason: string;
  readonly replaying: boolean;
}

export interface ProcessorView extends Pick<NewProcessor, 'name' | 'module' | 'settings' | 'stream'> {
  readonly consumerGroup: string;
  readonly paused: boolean;
}

export interface RouteView extends Omit<NewRoute, 'start'> {
  readonly matched: number;
  readonly unmatched: number;
  /** Messages not yet looked at. Null while Kafka cannot be asked. */
  readonly lag: number | null;
  /** Why it is waiting. */
  readonly problem: string | null;
  readonly warnings: GroupView['warnings'];
  readonly consumerGroup: string;
}

export interface TrialResult {
  readonly matches: boolean;
  /** `undefined`: something is missing, or has the wrong type. */
  readonly result: 'true' | 'false' | 'undefined';
}
