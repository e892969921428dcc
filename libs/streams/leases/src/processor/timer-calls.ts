import { types } from 'node:util';
import type { TimerQueue } from '../timers/timer-queue.js';
import type { Timers } from './processor.js';
import type { Step } from './step.js';

const MAX_KEY_BYTES = 1000;
/** A larger number is most likely a time in milliseconds. */
const MAX_SECONDS = 10 * 366 * 86_400;

/** This is `context.timers`. A processor that cannot fire timers has no queue. */
export function timerCalls(queue: TimerQueue | undefined, currentStep: () => Step): Timers {
  return {
    set(anyKey, when, options) {
      const { startMs, origin } = currentStep().timerStart(options);
      if (!queue) throw new TypeError('A processor that sets a timer needs a method processTimer.');
      const key = String(anyKey);
      if (Buffer.byteLength(key) > MAX_KEY_BYTES || !key.isWellFormed())
        throw new RangeError(
          `A timer's key is well-formed text of at most ${MAX_KEY_BYTES} bytes: "${key.slice(0, 40)}".`,
        );
      // Time must move on, or a timer that sets itself again would keep the events waiting for ever.
      queue.set(key, Math.max(startMs + 1, dueMsOf(when, startMs)), origin);
    },
    get(key) {
      const timer = queue?.get(String(key));
      return timer && new Date(timer.dueMs);
    },
    cancel(key) {
      currentStep();
      queue?.cancel(String(key));
    },
  };
}

function dueMsOf(when: unknown, startMs: number): number {
  if (typeof when === 'number' && when >= 0 && when <= MAX_SECONDS) return Math.round(startMs + when * 1000);
  if (types.isDate(when) && !Number.isNaN(when.getTime())) return when.getTime();
  throw new RangeError(`A timer takes a Date, or seconds from 0 to ten years, and not ${String(when).slice(0, 40)}.`);
}
