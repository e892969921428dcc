const ITEMS_A_STEP = 1024;

/**
 * Indexes, links and timers are in no checkpoint, and are worked out anew after a restore. For a large state that takes
 * longer than other jobs or a lease can wait, so it is done in steps.
 */
export class Rebuilding {
  readonly #begun: Generator<void>[] = [];

  /** What fits one step is done at once, so an empty state is never kept waiting. */
  forEach(items: Iterable<number>, visit: (item: number) => void): void {
    const steps = inSteps(items, visit);
    if (!steps.next().done) this.#begun.push(steps);
  }

  *remainingSteps(): Generator<void> {
    for (const steps of this.#begun.splice(0)) yield* steps;
  }
}

function* inSteps(items: Iterable<number>, visit: (item: number) => void): Generator<void> {
  let count = 0;
  for (const item of items) {
    visit(item);
    if (++count % ITEMS_A_STEP === 0) yield;
  }
}
