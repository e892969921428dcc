/** Runs the work of one key in the order given, and that of different keys side by side. */
export class KeyedQueue {
  readonly #lasts = new Map<string, Promise<unknown>>();

  run<Result>(key: string, work: () => Promise<Result>): Promise<Result> {
    const result = (this.#lasts.get(key) ?? Promise.resolve()).then(work);
    const last: Promise<unknown> = result
      .catch(() => {})
      .then(() => this.#lasts.get(key) === last && this.#lasts.delete(key));
    this.#lasts.set(key, last);
    return result;
  }
}
