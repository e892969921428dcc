/** Waits `ms`, or until the signal aborts. It never rejects, so the caller's loop condition decides. */
export function pause(ms: number, signal?: AbortSignal): Promise<void> {
  return new Wakeup().wait(ms, signal);
}

/** Gives 100 ms after the first failure, and doubles that up to `maxMs`. */
export function backoffMs(failures: number, maxMs = 2000): number {
  return Math.min(maxMs, 100 * 2 ** (failures - 1));
}

interface RetryOptions {
  readonly signal: AbortSignal;
  /** It may throw, to give up. */
  readonly onFailure?: (error: unknown, failures: number) => unknown;
  readonly maxBackoffMs?: number;
}

/** Calls `action` until it succeeds. Once the signal has aborted, a failure is final. */
export async function retry<Result>(
  action: () => Promise<Result>,
  { signal, onFailure, maxBackoffMs }: RetryOptions,
): Promise<Result> {
  for (let failures = 1; ; failures++) {
    try {
      return await action();
    } catch (error) {
      if (signal.aborted) throw error;
      await onFailure?.(error, failures);
      await pause(backoffMs(failures, maxBackoffMs), signal);
      if (signal.aborted) throw error;
    }
  }
}

/** Tells whether `work` settled in time. It goes on either way. */
export async function withinMs(ms: number, work: Promise<unknown>): Promise<boolean> {
  const settled = new AbortController();
  const onSettled = () => settled.abort();
  work.then(onSettled, onSettled);
  await pause(ms, settled.signal);
  return settled.signal.aborted;
}

/** Callers that come while `action` runs get the result of that run. */
export function sharedWhileRunning<Result>(action: () => Promise<Result>): () => Promise<Result> {
  let running: Promise<Result> | undefined;
  return () => (running ??= action().finally(() => (running = undefined)));
}

/** Lets one loop sleep until there is news. News that comes while it works ends its next wait at once. */
export class Wakeup {
  #news = false;
  #wake: (() => void) | undefined;

  readonly notify = (): void => {
    if (this.#wake) this.#wake();
    else this.#news = true;
  };

  wait(ms: number, signal?: AbortSignal): Promise<void> {
    if (this.#news || signal?.aborted) {
      this.#news = false;
      return Promise.resolve();
    }
    return new Promise((resolve) => {
      const wake = () => {
        this.#wake = undefined;
        clearTimeout(timer);
        signal?.removeEventListener('abort', wake);
        resolve();
      };
      const timer = ms === Infinity ? undefined : setTimeout(wake, ms);
      signal?.addEventListener('abort', wake);
      this.#wake = wake;
    });
  }
}
