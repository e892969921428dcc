import { ownHeaders, type LogPosition } from '#core/events';
import { JobHalt, type Row } from '#languages/stream-sql';
import { actsOutside, EffectList, type Cause } from '#streams/leases';
import { arrivalOf } from '../job.js';
import type { RowEffect, RowEvent } from '../outputs/output.js';

const FULL_LENGTH = { least: 2 * 1024 * 1024, most: 8 * 1024 * 1024 };
/** A checkpoint locks the devices of its commands. */
const FULL_OUTSIDE_EFFECTS = 20_000;
/** What one event or one window gives cannot be split over checkpoints. */
const MOST_LENGTH = 128 * 1024 * 1024;

/** The rows of one checkpoint, as the effects that they become. */
export class RowEffects {
  readonly list = new EffectList();
  #outside = 0;
  #length = 0;

  constructor(private readonly isMutedSince: (cause: LogPosition) => boolean) {}

  get isEmpty(): boolean {
    return this.#length === 0;
  }

  /** Each checkpoint writes the state that is new, so a task with much of that gathers more rows for one. */
  isFullBeside(stateBytes: number): boolean {
    if (this.#outside >= FULL_OUTSIDE_EFFECTS) return true;
    return this.#length >= Math.max(FULL_LENGTH.least, Math.min(FULL_LENGTH.most, stateBytes));
  }

  /** `clockMs` is the arrival time that the query has come to. */
  addRow(effect: RowEffect, { cause, time }: Row, clockMs: number): void {
    const { stream, partition, offset } = cause;
    const arrivedMs = arrivalOf(cause);
    // What waited for a window's end was caused then, or a long window's command would have expired already.
    const causedMs = actsOutside(effect.kind) ? Math.min(clockMs, Math.floor(time / 1000)) : arrivedMs;
    const isHistory = cause.isMuted === true || this.isMutedSince(cause);
    this.add(effect, { stream, partition, offset, arrivalMs: Math.max(arrivedMs, causedMs) }, isHistory);
  }

  add(effect: RowEffect, cause?: Cause, isHistory = false): void {
    if (effect.kind === 'event') {
      const { stream, key, body, contentType, inherited } = effect as RowEvent;
      const headers = ownHeaders({ contentType, inherited, backfill: isHistory });
      this.list.eventsTo(stream).addRecord({ key, body, headers }, cause?.arrivalMs);
    } else this.list.add(effect, cause, isHistory);
    if (!isHistory && actsOutside(effect.kind)) this.#outside++;
    this.#length += effect.body.length + 100;
    if (this.#length > MOST_LENGTH)
      throw new JobHalt(`One event or window gives rows of over ${MOST_LENGTH} bytes in all.`);
  }
}
