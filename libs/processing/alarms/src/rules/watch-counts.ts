/** Counts the rules that have a state for each device. Most devices have none, and one look then serves all rules. */
export class WatchCounts {
  readonly #counts = new Map<string, number>();
  #asked: string | undefined;
  #answer = false;

  has(subject: string): boolean {
    if (subject !== this.#asked) this.#answer = this.#counts.has((this.#asked = subject));
    return this.#answer;
  }

  add(subject: string, change: 1 | -1): void {
    const count = (this.#counts.get(subject) ?? 0) + change;
    if (count > 0) this.#counts.set(subject, count);
    else this.#counts.delete(subject);
    this.#asked = undefined;
  }
}
