interface Waiting<Item, Result> {
  readonly item: Item;
  resolve(result: Result): void;
  reject(error: unknown): void;
}

const MAX_BATCH = 500;

/**
 * Lets many callers share a round trip. One batch is in flight, and what comes meanwhile forms the next,
 * so a lone call waits for nothing. No batch has a key twice. `run` gives a result for each item, in order.
 */
export function batched<Item, Result = void>(
  keyOf: (item: Item) => unknown,
  run: (items: Item[]) => Promise<readonly Result[] | void>,
): (item: Item) => Promise<Result> {
  let waiting: Waiting<Item, Result>[] = [];
  let isRunning = false;

  async function drain(): Promise<void> {
    isRunning = true;
    while (waiting.length > 0) {
      const byKey = new Map<unknown, Waiting<Item, Result>>();
      waiting = waiting.filter(
        (call) => byKey.size === MAX_BATCH || byKey.has(keyOf(call.item)) || !byKey.set(keyOf(call.item), call),
      );
      const batch = [...byKey.values()];
      try {
        const results = await run(batch.map(({ item }) => item));
        batch.forEach((call, index) => call.resolve(results?.[index] as Result));
      } catch (error) {
        batch.forEach((call) => call.reject(error));
      }
    }
    isRunning = false;
  }

  return (item) =>
    new Promise((resolve, reject) => {
      waiting.push({ item, resolve, reject });
      if (!isRunning) void drain();
    });
}
