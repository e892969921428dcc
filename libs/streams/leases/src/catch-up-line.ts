import pLimit from 'p-limit';
import { pause } from '#core/base';

/** Enough to keep the process busy while some wait for Kafka or Postgres. */
const PLACES = 4;
/** A place is given up by the clock, so that tasks which are stuck cannot keep all of them. */
const STAY_MS = 5000;

/** Lets a few of a process's tasks work on their backlogs at once, since each then holds megabytes of events and rows. */
export class CatchUpLine {
  readonly #limit = pLimit(PLACES);

  get hasRoom(): boolean {
    return this.#limit.activeCount + this.#limit.pendingCount < PLACES;
  }

  get waiting(): number {
    return this.#limit.pendingCount;
  }

  /** The place lasts until it is aborted: by its holder, by `signal`, or after a while if others wait. */
  enter(signal: AbortSignal): Promise<AbortController> {
    return new Promise((resolve) => {
      const place = new AbortController();
      const leave = () => (place.abort(), resolve(place));
      if (signal.aborted) return leave();
      signal.addEventListener('abort', leave, { signal: place.signal });
      void this.#limit(async () => {
        resolve(place);
        do await pause(STAY_MS, place.signal);
        while (!place.signal.aborted && this.#limit.pendingCount === 0);
        place.abort();
      });
    });
  }
}
