import { must } from '#core/base';
import type { LogRecord } from '#core/events';
import type { Checkpoint } from './checkpoint-store.js';
import { EffectList, type Effect } from './effects.js';
import type { Partition } from './position.js';
import type { StoredTimer } from './timers/timer-queue.js';

/** What a step changed, as data. `cause` is an index into the step's records, or a timer; effects of `open` have none. */
export interface Outcome<Kind extends Effect = Effect> {
  readonly state: Checkpoint['state'];
  readonly effects: readonly (Kind & { readonly cause?: number | StoredTimer | undefined })[];
  readonly deadLetters: readonly { readonly cause: number; readonly reason: string }[];
  /** The number of records that it is for, if the handler has left the others for another step. */
  readonly stoppedAfter?: number | undefined;
  /** A handler with timers says when the next is due, or gives `Infinity`. */
  readonly nextTimerMs?: number | undefined;
}

export const NO_OUTCOME: Outcome<never> = { state: [], effects: [], deadLetters: [] };

/** This is what a task knows of its events and timers. */
interface Causes {
  readonly partition: Partition;
  readonly isMuted: (cause: LogRecord | StoredTimer) => boolean;
}

/** What a checkpoint holds of an outcome, with each effect tied to the event that caused it. */
export function changesOf(
  { state, effects, deadLetters }: Outcome,
  records: readonly LogRecord[] = [],
  causes?: Causes,
): Pick<Checkpoint, 'state' | 'effects' | 'withheld' | 'deadLetters'> {
  const recordAt = (index: number) => must(records[index], 'a cause is one of the records of its step');
  const list = new EffectList();
  for (const effect of effects) {
    if (effect.cause === undefined) {
      list.add(effect, undefined, false);
      continue;
    }
    const { partition: own, isMuted } = must(causes, 'only a running task has events and timers');
    if (typeof effect.cause === 'number') {
      const record = recordAt(effect.cause);
      const { stream, partition, offset, arrivalMs } = record;
      list.add(effect, { stream, partition, offset, arrivalMs }, isMuted(record));
    } else {
      // A command's time to live and its gap count from the timer's time.
      list.add(effect, { ...own, offset: effect.cause.offset, arrivalMs: effect.cause.dueMs }, isMuted(effect.cause));
    }
  }
  return { ...list, state, deadLetters: deadLetters.map(({ cause, reason }) => ({ record: recordAt(cause), reason })) };
}
