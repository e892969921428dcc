import { must } from '#core/base';
import type { LogRecord } from '#core/events';
import type { Checkpoint } from './checkpoint-store.js';
import { EffectList, type Effect } from './effects.js';

/** What a step changed, as data. `cause` is an index into the step's records; effects of `open` have none. */
export interface Outcome<Kind extends Effect = Effect> {
  readonly state: Checkpoint['state'];
  readonly effects: readonly (Kind & { readonly cause?: number | undefined })[];
  readonly deadLetters: readonly { readonly cause: number; readonly reason: string }[];
  /** The number of records that it is for, if the handler has left the others for another step. */
  readonly stoppedAfter?: number | undefined;
}

export const NO_OUTCOME: Outcome<never> = { state: [], effects: [], deadLetters: [] };

/** What a checkpoint holds of an outcome, with each effect tied to the event that caused it. */
export function changesOf(
  { state, effects, deadLetters }: Outcome,
  records: readonly LogRecord[] = [],
  isMuted: (cause: LogRecord) => boolean = () => false,
): Pick<Checkpoint, 'state' | 'effects' | 'withheld' | 'deadLetters'> {
  const recordAt = (index: number) => must(records[index], 'a cause is one of the records of its step');
  const list = new EffectList();
  for (const effect of effects) {
    if (effect.cause === undefined) {
      list.add(effect, undefined, false);
      continue;
    }
    const record = recordAt(effect.cause);
    const { stream, partition, offset, arrivalMs } = record;
    list.add(effect, { stream, partition, offset, arrivalMs }, isMuted(record));
  }
  return { ...list, state, deadLetters: deadLetters.map(({ cause, reason }) => ({ record: recordAt(cause), reason })) };
}
